import type { EnginePin } from "../model/root.ts";
import { terragruntVersionFile, toolVersionsFile, versionFiles } from "../paths/file-kinds.ts";
import { childOf, upwardsFrom } from "../paths/paths.ts";
import { exactVersion } from "./constraint.ts";
import type { Snapshot } from "./snapshot.ts";
import { follow } from "./symlinks.ts";

/** Exact versions from files that count only where engines are downloaded. `paths` are the files that decide. */
export type DownloadPins = { engine?: EnginePin; terragrunt?: string; paths: string[] };

/** The nearest version file at or above `dir`, and every place where one would count. */
export function findVersionFile(snapshot: Snapshot, dir: string): { paths: string[]; pin?: EnginePin } {
  const paths: string[] = [];
  for (const folder of upwardsFrom(dir)) {
    for (const { name, kind } of versionFiles) {
      const file = childOf(folder, name);
      paths.push(file);
      const [version] = linesOf(snapshot, file);
      if (version) return { paths, pin: { file, kind, version, allowsTofu: kind === "terraform" } };
    }
  }
  return { paths };
}

/** For each tool the nearest file that names it decides, as in asdf, even where it says `system` or `latest`. */
export function findDownloadPins(snapshot: Snapshot, dir: string, isUnit: boolean): DownloadPins {
  const entries = [...upwardsFrom(dir)].flatMap((folder) => {
    const file = childOf(folder, toolVersionsFile);
    const own = linesOf(snapshot, childOf(folder, terragruntVersionFile)).map((version) => `terragrunt ${version}`);
    const named = [...own, ...linesOf(snapshot, file)].map((line) => line.split(/\s+/, 2));
    return ["terragrunt", "opentofu", "terraform"].flatMap((tool) => {
      const [, written] = named.find(([name]) => name === tool) ?? [];
      return written === undefined ? [] : [{ file, tool, version: exactVersion(written) }];
    });
  });
  const terragrunt = isUnit ? entries.find(({ tool }) => tool === "terragrunt") : undefined;
  const { file, tool, version } = entries.find((entry) => entry.tool !== "terragrunt") ?? {};
  const kind = tool === "opentofu" ? "tofu" : "terraform";
  const engine = file && version ? ({ file, kind, version } as const) : undefined;
  return { engine, terragrunt: terragrunt?.version, paths: [file ?? [], terragrunt?.file ?? []].flat() };
}

/** Every place where Terragrunt's own version file would count. */
export function terragruntVersionPaths(dir: string): string[] {
  return [...upwardsFrom(dir)].map((folder) => childOf(folder, terragruntVersionFile));
}

function linesOf(snapshot: Snapshot, file: string): string[] {
  const lines = snapshot.texts.get(follow(snapshot, file).real ?? "")?.split(/[\r\n]/) ?? [];
  return lines.map((line) => line.replace(/#.*/s, "").trim()).filter((line) => line !== "");
}
