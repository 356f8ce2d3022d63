import { execa } from "execa";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { GitError } from "./git-error.ts";

export type GitOptions = {
  input?: string;
  /** It names only object ids, so its answer never changes. */
  isFixed?: boolean;
  /** Passed in the environment, which other users cannot read as they can a command line. */
  config?: Readonly<Record<string, string>>;
  /** Exit codes that are an answer and not a failure. */
  answers?: readonly number[];
  /** Masked in a failure: git repeats what a server says, and a server may repeat the request. */
  secrets?: readonly string[];
  maxBytes?: number;
  /** git is killed when it writes a larger file, which is the only bound that a fetch can be given. */
  maxFileBytes?: number;
  timeoutMs?: number;
};

/** Runs git in one repository. */
export type Git = (args: readonly string[], options?: GitOptions) => Promise<{ exitCode: number; stdout: Buffer }>;

const inherited = ["PATH", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "SSL_CERT_FILE", "GIT_SSL_CAINFO"];

const isolation = {
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_ATTR_NOSYSTEM: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_ALLOW_PROTOCOL: "https:http:file",
  GIT_TERMINAL_PROMPT: "0",
  LC_ALL: "C",
};

/** `place` is git's own option for finding the repository, such as `--git-dir`. No host or user config is read. */
export function gitIn(place: readonly string[], baseConfig: Readonly<Record<string, string>>): Git {
  return async (
    args,
    { input, config, answers = [], secrets = [], maxBytes = 128 * 2 ** 20, maxFileBytes, timeoutMs = 120_000 } = {},
  ) => {
    const limited = maxFileBytes === undefined ? [] : ["-c", `ulimit -f ${maxFileBytes / 512} && exec git "$@"`, "git"];
    const result = await execa(limited.length > 0 ? "sh" : "git", [...limited, ...place, ...args], {
      env: environment({ "core.hooksPath": "/dev/null", "core.fsmonitor": "false", ...baseConfig, ...config }),
      extendEnv: false,
      ...(input === undefined ? { stdin: "ignore" } : { input }),
      encoding: "buffer",
      stripFinalNewline: false,
      maxBuffer: maxBytes,
      timeout: timeoutMs,
      reject: false,
    });
    if (result.isMaxBuffer) {
      throw new UserError(md`The repository is too large: git's answer passes ${Math.ceil(maxBytes / 2 ** 20)} MiB.`, {
        next: md`Remove generated files from it, or split the change.`,
      });
    }
    const { exitCode } = result;
    if (exitCode !== undefined && (exitCode === 0 || answers.includes(exitCode))) {
      return { exitCode, stdout: asBuffer(result.stdout) };
    }
    const masked = secrets.reduce((text, secret) => text.replaceAll(secret, "***"), asBuffer(result.stderr).toString());
    const said = masked.trim().slice(-2000);
    const cause = result.timedOut ? `no answer within ${timeoutMs / 1000} s` : said || result.code || result.signal;
    throw new GitError(`git ${args[0]} failed: ${cause ?? `exit code ${exitCode}`}`);
  };
}

/** Refuses anything but a full object id, which git cannot take for an option or a revision expression. */
export function objectId(id: string): string {
  if (!/^[0-9a-f]{40}$/.test(id)) throw new GitError(`${JSON.stringify(id)} is not a git object id`);
  return id;
}

function environment(config: Readonly<Record<string, string>>): Record<string, string | undefined> {
  const settings = Object.entries(config);
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key] as const,
    [`GIT_CONFIG_VALUE_${index}`, value] as const,
  ]);
  return {
    ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])),
    ...isolation,
    ...Object.fromEntries(pairs),
    GIT_CONFIG_COUNT: String(settings.length),
  };
}

function asBuffer(bytes: Uint8Array = new Uint8Array()): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
