/**
 * A string as far as it is known without running tofu. It may hold `${path.module}`, `${path.root}`,
 * `${local.NAME}` and `unknown`, and no other interpolation.
 */
export type Template = string;

export const unknown: Template = "${}";

/** Past this many values that an expression could have, it counts as unknown. */
const maxAlternatives = 16;

/** Parsing takes about a second and 200 MB for each MiB. */
export const maxHclBytes = 1024 * 1024;
export const maxHclDepth = 200;

export type Backend = { type: string; settings: Record<string, string> };

/** `sources` holds each value that the source could have. It is empty if an override file leaves it alone. */
export type ModuleCall = { name: string; sources: Template[]; version?: string };

/** As written. `name` is `terraform`, `provider.NAME` or `local.NAME`, and each reference has its first two steps. */
export type Definition = { name: string; text: string; references: string[] };

/** Those of each of a root's modules in the repository, its own first. */
export type Definitions = readonly (readonly Definition[])[];

export type Flaw = "syntax" | "size" | "depth" | "lfs";

/** What finding roots needs from one file of HCL or its JSON form. */
export type HclFile = {
  backend?: Backend;
  requiredVersions: string[];
  /** If it has a `language` block: what its `compatible_with` asks of OpenTofu. */
  compatibleWith?: string[];
  calls: ModuleCall[];
  hasResources: boolean;
  locals: [name: string, values: Template[]][];
  /** Paths that are certainly read, as by `file()`. */
  reads: Template[];
  /** Those of `reads` that are listed, as by `fileset()`, which says nothing of files that are missing. */
  listings: Template[];
  /** Strings that may be paths, such as the words of a provisioner's command. */
  mentions: Template[];
  /** The references that an argument computes with rather than passes on, such as `role=var.name`, and its `unlistedKey`s. */
  transformed: string[];
  /** What the backend and the providers may be set up from, of which a plan holds only a part. */
  definitions: Definition[];
  /** Of a lock file: versions by provider address. */
  providers: Record<string, string>;
  /** Of a backend config file. */
  settings: Record<string, string>;
  /** Why the rest may be incomplete. */
  flaw?: Flaw;
};

/** The `transformed` of a file whose expressions were not read. */
export const anyTransformed = "*";

export function emptyHclFile(flaw?: Flaw): HclFile {
  const lists = { requiredVersions: [], calls: [], locals: [], reads: [], listings: [], mentions: [], definitions: [] };
  return { ...lists, hasResources: false, providers: {}, settings: {}, transformed: [anyTransformed], flaw };
}

/** Stands for a block that a plan may leave out of its configuration: a `dynamic` or `ephemeral` one, or a `removed` one's provisioner. */
export function unlistedKey(type: "dynamic" | "ephemeral" | "provisioner", label = ""): string {
  return `${type} ${label}`;
}

/** An entry of `HclFile.transformed`. The name is cut, since it is repeated for each reference. */
export function transformedKey(argument: string, reference: string): string {
  return `${argument.slice(0, 40)}=${reference}`;
}

/** Every string made of one alternative from each part, in order. */
export function concatenate(parts: readonly (readonly Template[])[]): Template[] {
  let results = [""];
  for (const part of parts) {
    const tails = results.length * part.length > maxAlternatives ? [unknown] : part;
    results = results.flatMap((head) => tails.map((tail) => head + tail));
  }
  return results;
}
