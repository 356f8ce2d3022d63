/** A call that failed for good, or for longer than a call waits. It holds no request, and so no token. */
export class ForgeError extends Error {
  /** Absent if no reply came. */
  readonly status: number | undefined;
  /** How long to wait before trying again. Absent if waiting will not help. */
  readonly retryAfterMs: number | undefined;
  /** The forge's own words. */
  readonly said: string | undefined;

  constructor(
    message: string,
    { status, retryAfterMs, said }: Partial<Pick<ForgeError, "status" | "retryAfterMs" | "said">> = {},
  ) {
    super(message);
    this.name = "ForgeError";
    this.status = status;
    this.retryAfterMs = retryAfterMs;
    this.said = said;
  }
}
