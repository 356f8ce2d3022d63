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

/** `configs` are the files that may have to be edited, as they were. It has `warnings` once its config was vetted. */
type Unit = DriverJob & { workshop: Workshop; configs: Map<string, string>; warnings?: Diagnostic[] };

const mocks = { block: "dependency", name: "mock_outputs" };
const mockCommands = { block: "dependency", name: "mock_outputs_allowed_terraform_commands" };
const versionConstraint = { name: "terragrunt_version_constraint" };
const laterBlocks = "(before|after|error)_hook|extra_arguments";
const commandFunctions = "get_terraform_(command|cli_args)\\b";
const callerFunctions = "get_aws_(account|caller_identity)_";
const backendType = 'backend"? *[=:]? *"\\w+"';
const notable = [mocks.name, versionConstraint.name, laterBlocks, commandFunctions, callerFunctions, backendType].join(
  "|",
);

/** Terragrunt assumes the role for these functions only where it finds no keys in its environment. */
const whoCalls: Diagnostic = {
  summary: "Here get_aws_account_id() and the like describe the binding's own role, and not this unit's iam_role",
  detail:
    "So they do wherever Terragrunt is given keys. If the unit needs the account of its iam_role, write that out.",
};

/** Not Terragrunt's default, over which a config's `download_dir` would win. */
const cacheName = ".terragrunt-work";

/** Enough of a repository for `get_repo_root()`. */
const gitFolder = new Map([
  [".git/HEAD", "ref: refs/heads/main\n"],
  [".git/objects/empty", ""],
  [".git/refs/empty", ""],
]);

export const terragrunt: Driver = { name: "terragrunt", usualFolder: ".terragrunt-cache", handOver };

async function handOver(workshop: Workshop, job: DriverJob): Promise<HandOver> {
  const { engine, purpose } = job;
  await workshop.write("own", new Map([[`bin/${engine.kind}`, shim(workshop.paths, engine)]]));
  await workshop.write("repo", gitFolder);
  const unit: Unit = { ...job, workshop, configs: await workshop.search(notable) };

  // Terragrunt does not always say that it took a mock. So it runs without any, and with them only if it has to.
  const real = await askForPlan(unit, [mocks]);
  const isMocked = real.error !== undefined && purpose !== "plan" && (await without(unit.configs, mocks)).size > 0;
  const { env, error } = isMocked ? await askForPlan(unit, []) : real;
  if (error) throw error;
  await workshop.remove("repo", [".git"]);
  const taken = await takeOver(unit, env);
  const isCallerInDoubt = "AWS_SESSION_TOKEN" in taken.env && isInAny(unit, callerFunctions);
  const warnings = [...(unit.warnings ?? []), ...(isCallerInDoubt ? [whoCalls] : [])];
  return { ...taken, isMocked, warnings, partOf: (path, content) => partOf(unit, path, content) };
}

async function askForPlan(unit: Unit, leftOut: Attribute[]): Promise<DriverRun> {
  const { workshop, stacks, purpose, version } = unit;
  // A stack may put a dependency's output among the values of its units.
  for (const dir of stacks) {
    const generated = await run(unit, ["stack", "generate"], leftOut, dir);
    if (generated.error) return generated;
    unit.configs = await workshop.search(notable);
  }
  // Most units need no such look, which takes another start of Terragrunt.
  const needsLook = isInAny(unit, laterBlocks) || (version !== undefined && isInAny(unit, versionConstraint.name));
  if (needsLook && purpose !== "state" && !unit.warnings) {
    const args = ["render", "--json", "--write", "--out", join(workshop.paths.own, "config.json")];
    const rendered = await run(unit, args, [mockCommands]);
    if (rendered.error) return rendered;
    const config = (await workshop.readOwn()).get("config.json") ?? "";
    unit.warnings = vetConfig(config, { version, isFixed: !isInAny(unit, commandFunctions) });
  }
  // conda-forge's build calls itself 0.0.0. Its package's version has just been held against the constraint instead.
  return run(unit, ["run", "--", "plan"], version ? [versionConstraint, ...leftOut] : leftOut);
}

function isInAny({ configs }: Unit, pattern: string): boolean {
  return [...configs.values()].some((text) => new RegExp(pattern).test(text));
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
    TG_LOG_CUSTOM_FORMAT: "%msg",
    TG_LOG_LEVEL: "error",
    ...(root.workspace !== "default" && { TF_WORKSPACE: root.workspace }),
  };
  const backends = backendsNamed([...configs.values()].join("\n"));
  const result = await workshop.run(args, { dir, env, backends });
  workshop.hide(sensitiveOutputsIn(await workshop.readOwn()));
  await workshop.write("repo", new Map(edited.map(([path]) => [path, configs.get(path) ?? ""])));
  return result;
}

async function takeOver(
  { workshop, root, maySet }: Unit,
  given: Record<string, string>,
): Promise<Omit<HandOver, "isMocked" | "warnings" | "partOf">> {
  const [calls, another] = plansIn(await workshop.readOwn());
  const cache = join(root.dir, cacheName);
  const dir = calls && relative(workshop.paths.repo, join("/", calls.dir));
  if (!calls?.init || another || !dir?.startsWith(`${cache}/`)) {
    throw new UserError(md`Terragrunt ended without calling for one init and one plan of ${root.name}.`, {
      next: md`An ${"exclude"} block may leave it out.`,
    });
  }
  const { variableArgs, parallelism } = vetArguments("plan", calls.plan.args);
  const { backendConfig } = vetArguments("init", calls.init.args);
  const env = vetEnvironment(given, { ...calls.init.env, ...calls.plan.env }, maySet);
  if (calls.nullVariables) await workshop.write("repo", new Map([[join(dir, nullVariablesFile), calls.nullVariables]]));
  // Two folders that are named by hashes hold the whole source, of which the module may be a part.
  const codeDir = join(cache, ...relative(cache, dir).split("/").slice(0, 2));
  return { dir, codeDir, variableArgs, parallelism, backendConfig, env };
}

function partOf({ configs }: Unit, path: string, content: Uint8Array): string | undefined {
  const name = basename(path);
  if (name === nullVariablesFile) return "null inputs";
  // Its bookkeeping, and what counts by what it comes to: the lock file, and the configs, which may have been edited.
  if (/^\.terragrunt-|^(\.terraform\.lock|terragrunt(\.\w+)?)\.hcl(\.json)?$/.test(name)) return undefined;
  if (/\.hcl(\.json)?$/.test(name) && configs.keys().some((config) => basename(config) === name)) return undefined;
  const isSigned = Buffer.from(content.subarray(0, 100)).includes("Generated by Terragrunt");
  return isSigned ? `generated file ${name}` : "fetched or generated code";
}
