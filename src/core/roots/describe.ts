import type { RepoConfig } from "../config/repo-config.ts";
import type { Root } from "../model/root.ts";
import { md, type Text } from "../text/text.ts";
import type { DeclaredVersions, Discovery, RootFacts } from "./discovery.ts";
import { lockFile, mayBeTerragrunt } from "../paths/file-kinds.ts";
import { mayMatchInside, pathRules } from "../paths/globs.ts";
import { maxHclBytes, maxHclDepth } from "./hcl-file.ts";
import type { Located } from "./locate.ts";
import { type ModuleTree, moduleTree } from "./module-tree.ts";
import { childOf } from "../paths/paths.ts";
import { backendFiles, inputsOf } from "./reach.ts";
import { hclAt, type Snapshot } from "./snapshot.ts";
import { findDownloadPins, findVersionFile, terragruntVersionPaths } from "./version-files.ts";
import { describeUnit } from "./terragrunt/describe.ts";
import type { Survey } from "./terragrunt/survey.ts";

type Described = Root &
  Pick<Located, "autoplan" | "watch" | "pin" | "refusal" | "unit"> &
  Pick<RepoConfig, "downloadsEngines">;

export function describeRoot(survey: Survey, root: Described): RootFacts {
  const facts = describeDirectory(survey.files.snapshot, root);
  if (!root.unit) return facts;
  const described = describeUnit(survey, root.unit, facts);
  const overLimit = described.flaws.find(isOverLimit);
  return { ...described.facts, refusal: facts.refusal ?? (overLimit && flawText(overLimit)) };
}

function describeDirectory(snapshot: Snapshot, root: Described): RootFacts {
  const watch = pathRules(root.dir, root.watch);
  const watchedSubmodules = snapshot.submodules.filter((path) => watch.some((rule) => mayMatchInside(rule, path)));
  const tree = moduleTree(snapshot, root.dir);
  const search = root.pin?.version ? { paths: [], pin: undefined } : findVersionFile(snapshot, root.dir);
  const unitPaths = root.unit ? terragruntVersionPaths(root.dir) : [];
  const downloadPins = findDownloadPins(snapshot, root.dir, root.unit !== undefined);
  const pinPaths = [...search.paths, ...unitPaths, ...(root.downloadsEngines ? downloadPins.paths : [])];
  const overLimit = tree.modules.flatMap(({ flaws }) => flaws).find(isOverLimit);
  return {
    autoplan: root.autoplan,
    refusal: root.refusal ?? (overLimit && flawText(overLimit)),
    inputs: inputsOf(snapshot, root, tree, [...pinPaths, ...watchedSubmodules]),
    watch,
    engine: {
      pin: root.pin ? { ...root.pin, version: root.pin.version ?? search.pin?.version } : search.pin,
      downloadPins,
      constraints: tree.modules.flatMap(({ requiredVersions }) => requiredVersions),
      needsTofu: tree.modules.some(({ needsTofu }) => needsTofu),
    },
    versions: versionsOf(snapshot, root, tree),
    transformed: tree.modules.map(({ transformed }) => transformed),
    definitions: tree.modules.map(({ definitions }) => definitions),
  };
}

type FlawedFile = Discovery["flaws"][number];

/** A syntax error is left for tofu to report, which says it better. */
export function isOverLimit({ flaw }: FlawedFile): boolean {
  return flaw === "size" || flaw === "depth";
}

export function flawText({ path, flaw }: FlawedFile): Text {
  switch (flaw) {
    case "size":
      return md`${path} is larger than ${maxHclBytes / 2 ** 20} MiB, the limit for a file of HCL. Split it.`;
    case "depth":
      return md`${path} is nested more than ${maxHclDepth} levels deep, the limit for HCL. Flatten it.`;
    case "lfs":
      return md`${path} is stored in Git LFS, so what it declares may be missed. Store it in git itself.`;
    case "syntax": {
      const command = mayBeTerragrunt(path) ? "terragrunt hcl validate" : "tofu validate";
      return md`${path} does not parse, so what it declares may be missed. ${command} says why.`;
    }
  }
}

function versionsOf(snapshot: Snapshot, root: Root, tree: ModuleTree): DeclaredVersions {
  const backend = tree.modules[0]?.backend;
  const fromFiles = backendFiles(root.dir, root).flatMap((path) =>
    Object.entries(hclAt(snapshot, path)?.settings ?? {}),
  );
  return {
    providers: hclAt(snapshot, childOf(root.dir, lockFile))?.providers ?? {},
    modules: tree.remote,
    backend: backend && { type: backend.type, settings: { ...backend.settings, ...Object.fromEntries(fromFiles) } },
  };
}
