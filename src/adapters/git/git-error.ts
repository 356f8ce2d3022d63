/** git failed, for a reason that may pass, such as an outage or a full disk. The message holds no token. */
export class GitError extends Error {
  constructor(message: string) {
    super(message);
    this.name = "GitError";
  }
}

/** A fetch was stopped at its limit. */
export class TooLargeError extends GitError {}
