import { join } from "node:path";
import type { Mount } from "../sandbox/arguments.ts";
import { layout } from "../sandbox/inside/layout.ts";
import { lockFileName } from "./lock-file.ts";

/** Folders in the forwarder's view. */
export const places = {
  /** What lasts from a plan to its apply: `repo` and `tmp`. */
  files: `${layout.work}/files`,
  repo: `${layout.work}/files/repo`,
  tmp: `${layout.work}/files/tmp`,
  out: `${layout.work}/out`,
  config: `${layout.work}/config`,
  /** For configurations that leadline writes itself. No step that reads the pull request sees it. */
  clean: `${layout.work}/clean`,
  /** A driver's own files. */
  driver: `${layout.work}/driver`,
  cache: "/providers/cache",
  mirror: "/providers/mirror",
} as const;

/** Paths in a step's view. They are the same in every run, so that none can alter a plan. */
export const seen = {
  repo: "/repo",
  clean: "/clean",
  driver: "/driver",
  planFile: "/out/plan",
  cliConfig: "/config/cli.tfrc",
  authority: "/config/authority.pem",
} as const;

/** For every step of tofu's. */
export const commonMounts: Mount[] = [
  { from: places.config, to: "/config" },
  { from: "/providers", to: "/providers" },
];

export const cleanMounts: Mount[] = [{ from: places.clean, to: seen.clean, isWritable: true }];

export const initMounts: Mount[] = [{ from: places.repo, to: seen.repo, isWritable: true }];

/**
 * For the steps that run a pull request's programs. What init recorded is read-only, so the backend and the
 * providers stay those that were reported. Modules write beside their own files, so theirs are not.
 */
export function workingMounts(rootDir: string, step: "plan" | "apply"): Mount[] {
  const inRoot = (path: string, isWritable: boolean): Mount => ({
    from: join(places.repo, rootDir, path),
    to: join(seen.repo, rootDir, path),
    isWritable,
  });
  return [
    ...initMounts,
    inRoot(".terraform", false),
    inRoot(".terraform/modules", true),
    inRoot(lockFileName, false),
    { from: places.tmp, to: "/tmp", isWritable: true },
    { from: places.out, to: "/out", isWritable: step === "plan" },
  ];
}

export const showMounts: Mount[] = [
  { from: places.repo, to: seen.repo },
  { from: places.out, to: "/out" },
];
