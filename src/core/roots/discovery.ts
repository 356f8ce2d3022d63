import type { Definitions } from "./hcl-file.ts";
import type { EnginePin, Root } from "../model/root.ts";
import type { Text } from "../text/text.ts";
import type { PathRule } from "../paths/globs.ts";
import type { VersionRule } from "./constraint.ts";
import type { Backend, Flaw } from "./hcl-file.ts";
import type { Input } from "./reach.ts";
import type { UnplannableFacts } from "./unplannable.ts";
import type { DownloadPins } from "./version-files.ts";

/** The roots of one tree. It is worked out anew for each run and never stored. */
export type Discovery = {
  /** Sorted by directory. Each one's `after` also holds the roots that those come after. */
  roots: Root[];
  /** By root name. */
  facts: ReadonlyMap<string, RootFacts>;
  /** Where the config does not fit this tree. */
  problems: Text[];
  /** Module files that could not be read in full. */
  flaws: { path: string; flaw: Flaw }[];
  ignore: PathRule[];
  unplannable: UnplannableFacts[];
  /** Every directory that has module files. */
  moduleDirs: ReadonlySet<string>;
  /** Terragrunt's own files, and the directories whose modules its units run. */
  terragrunt: { paths: ReadonlySet<string>; sources: ReadonlySet<string> };
};

export type RootFacts = {
  autoplan: boolean;
  /** Why leadline will not plan this root, and what to do about it. */
  refusal?: Text;
  inputs: Input[];
  watch: PathRule[];
  /** The directories of the units whose outputs it reads. */
  uses?: string[];
  engine: EngineNeeds;
  versions: DeclaredVersions;
  /** `HclFile.transformed`, for each of its modules in the repository. */
  transformed: (readonly string[])[];
  definitions?: Definitions;
};

/** What a root's files say that it runs with. */
export type DeclaredVersions = {
  /** From the lock file: version by provider address. */
  providers: Record<string, string>;
  /** Modules from outside the repository, by address, such as `module.cluster.module.pool`. */
  modules: Record<string, { source: string; version?: string }>;
  backend?: Backend;
};

export type EngineNeeds = {
  pin?: EnginePin;
  downloadPins?: DownloadPins;
  constraints: VersionRule[];
  needsTofu: boolean;
  /** A unit's `terragrunt_version_constraint` and `terraform_binary`. */
  terragrunt?: { constraint?: string; binary?: string };
};

/** Empty for a root that this tree does not have. */
export function declaredVersions(discovery: Discovery, root: Root): DeclaredVersions {
  return discovery.facts.get(root.name)?.versions ?? { providers: {}, modules: {} };
}
