import type { Diagnostic } from "../core/model/outcome.ts";
import type { Engine, Root } from "../core/model/root.ts";

/** A program that sets a root up, and says how tofu is to be called. leadline then calls tofu itself. */
export type Driver = {
  /** Where the program usually keeps its copies of the code, so that its own checks and scanners pass it over. */
  usualFolder: string;
  /** Its program, as messages name it. */
  name: string;
  handOver(workshop: Workshop, job: DriverJob): Promise<HandOver>;
};

export type DriverJob = {
  root: Root;
  /** The folders of the stacks that generate it and its dependencies. */
  stacks: string[];
  engine: Engine;
  /** The program's version, where its package tells one. */
  version: string | undefined;
  /** Only a `preview` may be made of mock values. For `state`, nothing but the backend is used. */
  purpose: "plan" | "preview" | "state";
  /** Whether a repository may give tofu this environment variable. */
  maySet: (name: string) => boolean;
};

/** The sandbox, as a driver sees it. Paths are relative to the repository, and what is read there is untrusted. */
export type Workshop = {
  /** Where its program finds the repository, a folder of its own that starts empty, and tofu. */
  paths: { repo: string; own: string; engine: string };
  /** Runs its program, which can write to no cloud. `own/bin` leads its PATH. */
  run(args: string[], how: { dir: string; env: Record<string, string>; backends: string[] }): Promise<DriverRun>;
  /** The text files in which this extended regular expression matches. */
  search(pattern: string): Promise<Map<string, string>>;
  /** A file that starts with `#!` is executable. */
  write(base: "repo" | "own", files: ReadonlyMap<string, string>): Promise<void>;
  remove(base: "repo" | "own", paths: string[]): Promise<void>;
  /** All that is in the driver's own folder. */
  readOwn(): Promise<Map<string, string>>;
  /** Masks these values from now on. */
  hide(secrets: string[]): void;
};

/** `env` is all that the program was given. With `error`, it ran and failed. */
export type DriverRun = { env: Record<string, string>; error?: unknown };

export type HandOver = {
  /** Where tofu is to run. */
  dir: string;
  /** Holds `dir`, and all of the code that the driver copied, fetched or generated for it. */
  codeDir: string;
  /** `-var` and `-var-file`, in their order. */
  variableArgs: string[];
  backendConfig: string[];
  parallelism?: number;
  /** What the driver adds to tofu's environment. */
  env: Record<string, string>;
  /** Whether it may hold a mock in the place of a dependency's output. */
  isMocked: boolean;
  warnings: Diagnostic[];
  /** What a file in `codeDir` counts as in the plan's id, unless it is the repository's. Undefined if it does not count. */
  partOf(path: string, content: Uint8Array): string | undefined;
};
