import { z } from "zod";
import { strings } from "../text/schema.ts";

/** A directory that tofu runs in, with one workspace. Paths are relative to the repository, whose top is `.`. */
export const rootSchema = z.object({
  dir: z.string(),
  /** What comments call it and commands take: the configured name, or else the directory. Unique in a repository. */
  name: z.string(),
  workspace: z.string(),
  /** Relative to `dir`, as tofu's `-var-file` takes them. */
  varFiles: strings,
  /** For `-var`, by name. Like `env`, absent rather than empty. */
  vars: z.record(z.string(), z.string()).optional(),
  /** How many of `varFiles` come before `vars`, where the last to give a value wins. Default: all. */
  varsAt: z.number().optional(),
  /** Fixed variables for its sandboxes. */
  env: z.record(z.string(), z.string()).optional(),
  /** As tofu's `-backend-config` takes them: `KEY=VALUE`, or a file relative to `dir`. */
  backendConfig: strings,
  /** Names of the roots that are applied before this one. */
  after: strings,
  isOptIn: z.boolean(),
  /** Absent where tofu runs by itself. */
  driver: z.literal("terragrunt").optional(),
  /** For a unit that a stack generates: the directory of the outermost stack file. `dir` is then not in the tree. */
  stack: z.string().optional(),
});
export type Root = z.infer<typeof rootSchema>;

export const engineReleaseSchema = z.object({ kind: z.enum(["tofu", "terraform"]), version: z.string() });
export type EngineRelease = z.infer<typeof engineReleaseSchema>;

/** What can be downloaded. */
export type Release = EngineRelease | { kind: "terragrunt"; version: string };

/** A tofu or terraform executable on this server. */
export type Engine = EngineRelease & { path: string };

/** A wish for an engine, from a version file or Atlantis's file. `allowsTofu` lets tofu stand in for `kind`. */
export type EnginePin = { file: string; kind?: Engine["kind"]; version?: string; allowsTofu?: boolean };

/** A root's fixed values as it is stored and compared: a root that has none has no such keys. */
export function valuesOf({ vars = {}, varsAt, env = {} }: RootValues): RootValues {
  return {
    ...(Object.keys(vars).length > 0 && { vars, ...(varsAt !== undefined && { varsAt }) }),
    ...(Object.keys(env).length > 0 && { env }),
  };
}

export type RootValues = Pick<Root, "vars" | "varsAt" | "env">;
