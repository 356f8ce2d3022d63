import { z } from "zod";
import { type RootValues, valuesOf } from "../model/root.ts";
import { inRepo } from "../paths/paths.ts";
import { md } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { rejectRepeats } from "./listed-roots.ts";
import type { ListedRoot, RepoConfig } from "./repo-config.ts";
import { repoSchema } from "./repo-schema.ts";
import { placeOf, validate } from "./yaml.ts";
import { readYaml, type YamlDocument } from "./yaml-document.ts";

export function parseLeadlineFile(bytes: Uint8Array, file: string): RepoConfig {
  const document = readYaml(bytes, { file });
  const settings = validate(document, repoSchema);
  const hasValues = settings.roots.some(({ vars, env }) => Object.keys({ ...vars, ...env }).length > 0);
  const values = hasValues ? valuesAsTyped(bytes, file) : [];

  const roots = settings.roots.map((root, index): ListedRoot => {
    for (const key of ["var_files", "backend_config"] as const) {
      const isFile = (value: string): boolean => key === "var_files" || !value.includes("=");
      const outside = root[key].findIndex((value) => isFile(value) && inRepo(root.dir, value) === undefined);
      if (outside < 0) continue;
      const reason = md`${placeOf(document, ["roots", index, key, outside])} is outside the repository.`;
      throw new UserError(reason, { next: md`Give a path relative to ${root.dir}.` });
    }
    return {
      dir: root.dir,
      name: root.name,
      workspace: root.workspace,
      varFiles: root.var_files,
      ...values[index],
      backendConfig: root.backend_config,
      after: root.after,
      isOptIn: root.opt_in,
      // People write both, and reading a glob both ways can only plan more.
      watch: root.watch.flatMap((glob) => [glob, glob.replace(/^!?/, "$&/")]),
      autoplan: true,
      place: placeOf(document, ["roots", index]),
      afterPlace: placeOf(document, ["roots", index, "after"]),
    };
  });
  rejectRepeats(roots);
  rejectRepeatedSteps(settings, document);
  return { ...settings, files: [file], roots, findsRoots: true };
}

/** Version 1.10 is not 1.1, and an account's number keeps its leading zero. */
function valuesAsTyped(bytes: Uint8Array, file: string): RootValues[] {
  const values = z.record(z.string(), z.string()).optional();
  const schema = z.object({ roots: z.array(z.object({ vars: values, env: values })) });
  return validate(readYaml(bytes, { file, isVerbatim: true }), schema).roots.map(valuesOf);
}

function rejectRepeatedSteps({ steps }: Pick<RepoConfig, "steps">, document: YamlDocument): void {
  for (const [index, { name }] of steps.entries()) {
    if (steps.findIndex((step) => step.name === name) === index) continue;
    const reason = md`${placeOf(document, ["steps", index])} repeats the ${"name"} ${name}.`;
    throw new UserError(reason, { next: md`Give each step its own.` });
  }
}
