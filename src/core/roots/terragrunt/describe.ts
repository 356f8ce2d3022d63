import { lockFile } from "../../paths/file-kinds.ts";
import { childOf } from "../../paths/paths.ts";
import type { VersionRule } from "../constraint.ts";
import type { Discovery, RootFacts } from "../discovery.ts";
import { anyTransformed, type Backend, unknown } from "../hcl-file.ts";
import { hclAt } from "../snapshot.ts";
import { originOf } from "./files.ts";
import { unitInputs } from "./inputs.ts";
import type { Survey } from "./survey.ts";
import type { Unit } from "./unit.ts";

/** `own` are the facts of the unit's directory, as if tofu ran there by itself. */
export function describeUnit(
  { files, moduleAt }: Survey,
  unit: Unit,
  own: RootFacts,
): { facts: RootFacts; flaws: Discovery["flaws"] } {
  const { dir, module, remoteSource, engine } = unit;
  const dirs = [dir, ...(module && module.ending === undefined ? [module.path] : [])].map((each) =>
    originOf(files, each),
  );
  const trees = dirs.map((each) => moduleAt(each).tree);
  const modules = [...new Set(trees.flatMap((tree) => tree.modules))];
  const asked: VersionRule[] = engine.constraint
    ? [{ path: originOf(files, engine.path), constraint: engine.constraint, source: "required_version" }]
    : [];
  const lock = dirs.map((each) => hclAt(files.snapshot, childOf(each, lockFile))).find((file) => file !== undefined);
  const isDownloaded = remoteSource !== undefined || module?.ending !== undefined;
  const unseen: Backend | undefined = isDownloaded ? { type: unknown, settings: { config: unknown } } : undefined;

  const facts: RootFacts = {
    ...own,
    inputs: [...own.inputs, ...unitInputs(unit, moduleAt)],
    engine: {
      ...own.engine,
      constraints: [...asked, ...modules.flatMap(({ requiredVersions }) => requiredVersions)],
      needsTofu: modules.some(({ needsTofu }) => needsTofu),
      terragrunt: { constraint: engine.terragruntConstraint, binary: engine.binary },
    },
    versions: {
      providers: lock?.providers ?? {},
      modules: {
        ...(remoteSource !== undefined && { "terraform.source": { source: remoteSource } }),
        ...Object.fromEntries(trees.flatMap(({ remote }) => Object.entries(remote))),
      },
      backend: unit.backend ?? own.versions.backend ?? backendOf(trees.at(-1)?.modules[0]?.backend) ?? unseen,
    },
    transformed: isDownloaded || unit.writesCode ? [[anyTransformed]] : modules.map(({ transformed }) => transformed),
  };
  return { facts, flaws: [...unit.traces, ...modules].flatMap(({ flaws }) => flaws) };
}

function backendOf(backend: Backend | undefined): Backend | undefined {
  return backend && { type: backend.type, settings: backend.settings };
}
