import { access, constants, readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { Environment } from "../core/config/environment.ts";
import { checkPosts, checkVariables } from "../core/egress/operator-checks.ts";
import { type OperatorConfig, operatorSchemaFor } from "../core/config/operator.ts";
import { parseYamlFile } from "../core/config/yaml.ts";
import { md, prose } from "../core/text/text.ts";
import { messageOf, UserError } from "../core/text/user-error.ts";
import type { Cloud } from "../ports/cloud.ts";

/** Reads the file that LEADLINE_CONFIG names, if any. Paths in it are relative to it, and come back absolute. */
export async function loadOperatorConfig(env: Environment, clouds: readonly Cloud[]): Promise<OperatorConfig> {
  for (const cloud of clouds) cloud.checkEnvironment(env);
  const schema = operatorSchemaFor(clouds);
  const file = env.LEADLINE_CONFIG;
  if (!file) return schema.parse({});

  const bytes = await readFile(file).catch((error: unknown) => {
    throw new UserError(md`The operator's file ${file} cannot be read: ${prose(messageOf(error))}.`, {
      next: md`Correct ${"LEADLINE_CONFIG"}, or unset it to use the defaults.`,
      cause: error,
    });
  });
  const operator = parseYamlFile(bytes, { file, schema });
  checkVariables(operator, { file, env }, clouds);
  checkPosts(operator, file);

  const engines = operator.engines.map((path) => resolve(dirname(file), path));
  for (const engine of engines) {
    if (await isUsable(engine, "file")) continue;
    throw new UserError(md`${file} lists the engine ${engine}, which is not an executable file.`, {
      next: md`Install it there, or remove it from ${"engines"}.`,
    });
  }
  const mirror = operator.mirror && resolve(dirname(file), operator.mirror);
  if (mirror && !(await isUsable(mirror, "folder"))) {
    throw new UserError(md`${file} names the mirror ${mirror}, which is not a folder that can be read.`, {
      next: md`Fill it with ${"tofu providers mirror"}, or remove ${"mirror"}.`,
    });
  }
  for (const source of Object.values(operator.engine_mirrors ?? {})) {
    if (source.key) source.key = await checkedKeyFile(resolve(dirname(file), source.key), file);
  }
  return { ...operator, engines, mirror };
}

async function checkedKeyFile(path: string, file: string): Promise<string> {
  const { keysIn } = await import("./engines/signature.ts");
  await keysIn(path).catch((error: unknown) => {
    throw new UserError(md`${file} names the key ${path}, which cannot be read: ${prose(messageOf(error))}.`, {
      next: md`Write it with ${"gpg --export --armor"}.`,
    });
  });
  return path;
}

async function isUsable(path: string, kind: "file" | "folder"): Promise<boolean> {
  try {
    await access(path, constants.R_OK | constants.X_OK);
    return (await stat(path)).isDirectory() === (kind === "folder");
  } catch {
    return false;
  }
}
