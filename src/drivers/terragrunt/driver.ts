import { basename, join, relative } from "node:path";
import { backendsNamed } from "../../adapters/tofu/backend.ts";
import type { Diagnostic } from "../../core/model/outcome.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Driver, DriverJob, DriverRun, HandOver, Workshop } from "../../ports/driver.ts";
import { vetConfig } from "./config.ts";
import { nullVariablesFile, plansIn, sensitiveOutputsIn, shim } from "./shim.ts";
import { vetArguments, vetEnvironment } from "./vet.ts";
import { type Attribute, without } from "./without.ts";

/** `configs` are the files that may have to be edited, as they were. */
type Unit = DriverJob & { workshop: Workshop; configs: Map<string, string> };

const mocks = { block: "dependency", name: "mock_outputs" };
const mockCommands = { block: "dependency", name: "mock_outputs_allowed_terraform_commands" };
const versionConstraint = { name: "terragrunt_version_constraint" };
const laterBlocks = "(before|after|error)_hook|extra_arguments";
const notable = `${mocks.name}|${versionConstraint.name}|${laterBlocks}|get_terraform_c|backend"? *[=:]? *"\\w+"`;

/** Not Terragrunt's default, over which a config's `download_dir` would win. */
const cacheName = ".terragrunt-work";

/** Enough of a repository for `get_repo_root()`. */
const gitFolder = new Map([
  [".git/HEAD", "ref: refs/heads/main\n"],
  [".git/objects/empty", ""],
  [".git/refs/empty", ""],
]);

export const terragrunt: Driver = { name: "terragrunt", handOver };

async function handOver(workshop: Workshop, job: DriverJob): Promise<HandOver> {
  const { engine, purpose } = job;
  await workshop.write("own", new Map([[`bin/${engine.kind}`, shim(workshop.paths, engine)]]));
  await workshop.write("repo", gitFolder);
  const unit: Unit = { ...job, workshop, configs: new Map() };
  for (const dir of job.stacks) orThrow(await run(unit, ["stack", "generate"], [], dir));
  unit.configs = await workshop.search(notable);
  const warnings = purpose === "state" ? [] : await checkConfig(unit);
  // conda-forge's build calls itself 0.0.0. Its package's version has just been held against the constraint instead.
  const checked = job.version ? [versionConstraint] : [];

  // Terragrunt does not always say that it took a mock. So it runs without any, and with them only if it has to.
  const plan = ["run", "--", "plan"];
  const real = await run(unit, plan, [...checked, mocks]);
  const isMocked = real.error !== undefined && purpose !== "plan" && (await without(unit.configs, mocks)).size > 0;
  const { env } = orThrow(isMocked ? await run(unit, plan, checked) : real);
  await workshop.remove("repo", [".git"]);
  return { ...(await takeOver(unit, env)), isMocked, warnings, partOf };
}

/** Most units need no such look, which takes another start of Terragrunt. */
async function checkConfig(unit: Unit): Promise<Diagnostic[]> {
  const { workshop, configs, version } = unit;
  const isInAny = (pattern: string): boolean => [...configs.values()].some((text) => new RegExp(pattern).test(text));
  if (!isInAny(laterBlocks) && !(version && isInAny(versionConstraint.name))) return [];
  const args = ["render", "--json", "--write", "--out", join(workshop.paths.own, "config.json")];
  orThrow(await run(unit, args, [mockCommands]));
  const rendered = (await workshop.readOwn()).get("config.json") ?? "";
  return vetConfig(rendered, { version, isIfFixed: !isInAny("get_terraform_c") });
}

/** Runs Terragrunt on configs that lack the attributes which are `leftOut`, and then puts them back. */
async function run(unit: Unit, args: string[], leftOut: Attribute[], dir = unit.root.dir): Promise<DriverRun> {
  const { workshop, configs, root, engine } = unit;
  let files = configs;
  for (const attribute of leftOut) {
    files = new Map([...files, ...(await without(files, attribute))]);
  }
  const edited = [...files].filter(([path, text]) => text !== configs.get(path));
  await workshop.write("repo", new Map(edited));
  await workshop.remove("own", ["calls"]);
  await workshop.remove("repo", [join(root.dir, cacheName)]);
  const env = {
    TG_TF_PATH: join(workshop.paths.own, "bin", engine.kind),
    TG_DOWNLOAD_DIR: join(workshop.paths.repo, root.dir, cacheName),
    TG_BACKEND_BOOTSTRAP: "false",
    TG_NO_AUTO_INIT: "false",
    TG_NO_AUTO_PROVIDER_CACHE_DIR: "true",
    TG_NON_INTERACTIVE: "true",
    TG_NO_COLOR: "true",
    TG_NO_TIPS: "true",
    TG_LOG_FORMAT: "bare",
    TG_LOG_LEVEL: "error",
    ...(root.workspace !== "default" && { TF_WORKSPACE: root.workspace }),
  };
  const backends = backendsNamed([...configs.values()].join("\n"));
  const result = await workshop.run(args, { dir, env, backends });
  workshop.hide(sensitiveOutputsIn(await workshop.readOwn()));
  await workshop.write("repo", new Map(edited.map(([path]) => [path, configs.get(path) ?? ""])));
  return result;
}

function orThrow(result: DriverRun): DriverRun {
  if (result.error) throw result.error;
  return result;
}

async function takeOver(
  { workshop, root }: Unit,
  given: Record<string, string>,
): Promise<Omit<HandOver, "isMocked" | "warnings" | "partOf">> {
  const [calls, another] = plansIn(await workshop.readOwn());
  const cache = join(root.dir, cacheName);
  const dir = calls && relative(workshop.paths.repo, join("/", calls.dir));
  if (!calls?.init || another || !dir?.startsWith(`${cache}/`)) {
    throw new UserError(md`Terragrunt ended without calling for one init and one plan of ${root.name}.`, {
      next: md`If an ${"exclude"} block leaves it out, an approver can comment ${`/waive ${root.name} REASON`}.`,
    });
  }
  const { variableArgs, parallelism } = vetArguments("plan", calls.plan.args);
  const { backendConfig } = vetArguments("init", calls.init.args);
  const env = vetEnvironment(given, { ...calls.init.env, ...calls.plan.env });
  if (calls.nullVariables) await workshop.write("repo", new Map([[join(dir, nullVariablesFile), calls.nullVariables]]));
  // Two folders that are named by hashes hold the whole source, of which the module may be a part.
  const codeDir = join(cache, ...relative(cache, dir).split("/").slice(0, 2));
  return { dir, codeDir, variableArgs, parallelism, backendConfig, env };
}

function partOf(path: string, content: Uint8Array): string | undefined {
  const name = basename(path);
  if (name === nullVariablesFile) return "null inputs";
  // Its bookkeeping, and the configs, which count by what they come to.
  if (/^\.terragrunt-|\.hcl(\.json)?$/.test(name)) return undefined;
  const isSigned = Buffer.from(content.subarray(0, 100)).includes("Generated by Terragrunt");
  return isSigned ? `generated file ${name}` : "fetched or generated code";
}
