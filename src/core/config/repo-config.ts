import type { z } from "zod";
import type { EnginePin, Root } from "../model/root.ts";
import { isWithin } from "../paths/paths.ts";
import type { Text } from "../text/text.ts";
import type { Terms } from "./atlantis/terms.ts";
import { repoSchema } from "./repo-schema.ts";

/** A repository's settings, spelled as in .github/leadline.yml, with every default filled in. */
export type RepoConfig = Omit<z.output<typeof repoSchema>, "roots"> & {
  /** The files that it was read from. */
  files: string[];
  roots: ListedRoot[];
  /** Whether backend blocks make roots too. Only Atlantis's file turns that off. */
  findsRoots: boolean;
  /** Set when the roots come from Atlantis's file. */
  atlantis?: AtlantisNotes;
  /** The operator's `engine_downloads`, with which `.tool-versions` reaches roots. */
  downloadsEngines?: boolean;
};

export type AtlantisNotes = {
  carried: Text[];
  dropped: Text[];
  assumed: Text[];
  refused: Text[];
  ignorePaths: string[];
};

/** A root as a config file lists it. In Atlantis's file `dir` may be a glob. */
export type ListedRoot = Omit<Root, "name"> & {
  name?: string;
  /** Globs relative to `dir`, or to the top of the repository if they start with `/`. */
  watch: string[];
  autoplan: boolean;
  /** The file and line that list it, to start a sentence. */
  place: Text;
  /** Likewise for its `after`. */
  afterPlace?: Text;
  refusal?: Text;
  pin?: EnginePin;
  /** Roots of a lower group are applied first. */
  orderGroup?: number;
  /** A Go regular expression for the base branches on which this root exists. */
  branch?: string;
  terms?: Terms;
};

export const defaultConfig: RepoConfig = { ...repoSchema.parse({}), files: [], roots: [], findsRoots: true };

/** A file in a folder of policies, or a submodule that holds one. */
export function isPolicyPath(path: string, { policies }: RepoConfig): boolean {
  return policies.some((dir) => isWithin(path, dir) || isWithin(dir, path));
}
