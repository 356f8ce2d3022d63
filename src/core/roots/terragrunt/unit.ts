import { posix } from "node:path";
import { isTerragruntUnit } from "../../paths/file-kinds.ts";
import { isWithin } from "../../paths/paths.ts";
import { type Backend, unknown } from "../hcl-file.ts";
import { type Config, mergedConfigs, openConfig, valuesIn } from "./config.ts";
import {
  anyModule,
  exists,
  type Files,
  inputAt,
  withoutWildcards,
  type Place,
  placeOf,
  sourcePlace,
  startTrace,
  type Trace,
  unitFileIn,
} from "./files.ts";
import { spend, stringsIn } from "./evaluate.ts";
import type { StackUnit } from "./stacks.ts";
import { type Block, blocksOf, type Body } from "./syntax.ts";
import { isKnown, joined, member, merge, textOf, type Value } from "./values.ts";

/** `isSure`: Terragrunt orders by it, so a cycle is an error. `hasOutputs`: the unit reads its outputs. */
export type Dependency = Place & { isSure: boolean; hasOutputs: boolean };

/** What a unit's config says, as far as that can be told without running anything. */
export type Unit = {
  dir: string;
  /** The directory of the outermost stack that generates it. */
  stack?: string;
  /** Its own, then those of the stacks around it. */
  traces: [Trace, ...Trace[]];
  /** Where its module is, if that may be in the repository. */
  module?: Place;
  /** What is downloaded: its module, or the template of the unit itself. */
  remoteSource?: string;
  /** A stack downloads its config. */
  isUnseen: boolean;
  /** A `generate` block may write more than providers and a backend. */
  writesCode: boolean;
  included: string[];
  dependencies: Dependency[];
  backend?: Backend;
  isExcluded: boolean;
  engine: { path: string; constraint?: string; terragruntConstraint?: string; binary?: string };
};

export function readUnit(files: Files, dir: string, generated?: StackUnit): Unit {
  const path = unitFileIn(files, dir);
  const trace = startTrace(files, path);
  const { budget } = trace;
  const traces: Unit["traces"] = [trace, ...(generated?.traces ?? [])];
  const common = { dir, stack: generated?.traces[0]?.dir, traces };
  const dependency = (text: string, isSure: boolean, hasOutputs = true): Dependency[] => {
    const place = placeOf(dir, text);
    if (!place) return [];
    const folder = isTerragruntUnit(place.path) ? posix.dirname(place.path) : place.path;
    return [{ ...place, path: folder, isSure: isSure && place.ending === undefined, hasOutputs }];
  };
  const added = generated?.dependencies.flatMap((text) => dependency(text, true)) ?? [];

  if (generated && !files.templates.has(dir) && !exists(files, path)) {
    // Such a template is usually told where its dependencies are.
    const texts = stringsIn(generated.values, budget);
    mention(trace, texts);
    const guessed = texts
      .filter((text) => /^(\.\.)?\//.test(text) && isKnown(text))
      .flatMap((text) => dependency(text, false));
    const rest = { included: [], writesCode: false, isExcluded: false, engine: { path } };
    return { ...common, ...rest, remoteSource: generated.source, isUnseen: true, dependencies: [...added, ...guessed] };
  }

  const config = openConfig(path, { trace, dir, values: generated ? generated.values : valuesIn(trace), trail: [] });
  const configs = mergedConfigs(config);
  for (const each of configs) noteMentions(trace, each, each.body);
  // Such a value often only held the unit's own place, for the names in it to be picked out.
  const isAround = (text: string): boolean => isWithin(dir, placeOf(dir, text)?.path ?? ".") && isKnown(text);
  const lost = stringsIn(
    traces.map((each) => each.lost),
    budget,
  );
  mention(
    trace,
    lost.filter((text) => /[./]/.test(text) && !isAround(text)),
  );
  // terragrunt-atlantis-config's way to say what else a unit reads.
  for (const glob of configs.flatMap(({ scope }) => stringsIn(scope.local("extra_atlantis_dependencies"), budget))) {
    const place = glob.startsWith(unknown) ? undefined : placeOf(dir, withoutWildcards(glob));
    if (place) trace.inputs.push(inputAt(place));
  }
  const known = (name: string): string | undefined => {
    const value = setting(configs, undefined, name);
    return isKnown(value) ? String(value) : undefined;
  };
  const source = setting(configs, "terraform", "source") ?? undefined;
  const hasUnseenInclude = trace.isPartial && config.includes.length < blocksOf(config.body, "include").length;
  if (source === undefined && hasUnseenInclude) trace.inputs.push(anyModule);
  const module = source === undefined ? undefined : sourcePlace(files, dir, textOf(source));

  const named = [...new Set(configs.flatMap(({ body }) => blocksOf(body, "dependency").map(({ label }) => label)))];
  const withOutputs = named.flatMap((label) => {
    const value = (name: string): Value => setting(configs, "dependency", name, label);
    const [enabled, target] = [value("enabled") ?? true, value("config_path")];
    if (enabled === false || target === undefined) return [];
    return dependency(textOf(target), enabled === true, value("skip_outputs") !== true);
  });
  const ordered = configs
    .flatMap((each) =>
      blocksOf(each.body, "dependencies").flatMap((block) => stringsIn(each.value(block, "paths"), budget)),
    )
    .flatMap((text) => dependency(text, true, false));
  const unmerged = config.includes
    .filter(({ strategy }) => strategy === "no_merge")
    .flatMap(({ config: each }) =>
      blocksOf(each.body, "dependency").map((block) => textOf(each.value(block, "config_path"))),
    );
  const guessed = [...unmerged, ...trace.guessedDependencies].flatMap((text) => dependency(text, false));

  return {
    ...common,
    module,
    remoteSource: source !== undefined && (!module || textOf(source).startsWith(unknown)) ? textOf(source) : undefined,
    isUnseen: false,
    writesCode: configs.some(writesCode),
    included: config.includes.map((each) => each.config.path),
    dependencies: [...added, ...withOutputs, ...ordered, ...guessed],
    backend: backendOf(configs, trace),
    isExcluded: config.value(config.body, "skip") === true || isExcluded(configs, trace),
    engine: {
      path,
      constraint: known("terraform_version_constraint"),
      terragruntConstraint: known("terragrunt_version_constraint"),
      binary: known("terraform_binary"),
    },
  };
}

/** An attribute of a file or of its blocks of one type, from the last that sets it. */
function setting(configs: readonly Config[], type: string | undefined, name: string, label = ""): Value {
  const bodies = ({ body }: Config): Body[] =>
    type === undefined ? [body] : blocksOf(body, type).filter((block) => block.label === label);
  return configs
    .flatMap((config) => bodies(config).map((body) => ({ config, body })))
    .filter(({ body }) => body.attributes.some(([key]) => key === name))
    .map(({ config, body }) => config.value(body, name) ?? null)
    .at(-1);
}

function writesCode(config: Config): boolean {
  const texts = blocksOf(config.body, "generate").map((block) => textOf(config.value(block, "contents")));
  return texts.some((text) => /^\s*(\$\{\}|(resource|data|module|locals|output)\b)/m.test(text));
}

function isExcluded(configs: readonly Config[], { budget }: Trace): boolean {
  const last = configs.filter(({ body }) => blocksOf(body, "exclude").length > 0).slice(-1);
  const actions = stringsIn(setting(last, "exclude", "actions"), budget);
  return (
    setting(last, "exclude", "if") === true && actions.some((each) => /^(all|all_except_output|plan|apply)$/.test(each))
  );
}

/** Whatever is handed to tofu or to a hook may name a file. */
function noteMentions(trace: Trace, config: Config, body: Body | Block, isCommand = false): void {
  const type = "type" in body ? body.type : "";
  if (/^(locals|include|dependency|dependencies|catalog)$/.test(type)) return;
  for (const [name] of body.attributes) {
    if (trace.budget.isSpent) return;
    if (type !== "terraform" || name !== "source")
      mention(trace, stringsIn(config.value(body, name), trace.budget), isCommand);
  }
  for (const block of body.blocks) noteMentions(trace, config, block, isCommand || block.type === "terraform");
}

function mention({ budget, mentions }: Trace, texts: readonly string[], isCommand = false): void {
  for (const text of texts) {
    if (budget.isSpent) return;
    spend(budget, 4 + text.length / 64 + 16 * (text.split(isCommand ? /[./]/ : "/").length - 1));
    mentions.push({ text, isCommand });
  }
}

function backendOf(configs: readonly Config[], trace: Trace): Backend | undefined {
  const states = configs.map((each) => {
    const [block] = blocksOf(each.body, "remote_state");
    const pairs = block?.attributes.map(([name]): [string, Value] => [name, each.value(block, name)]);
    return pairs ? new Map(pairs) : each.value(each.body, "remote_state");
  });
  // Even a deep merge replaces it whole.
  const state = states.findLast((each) => each !== undefined);
  const texts = trace.mentions.map(({ text }) => text);
  const hasFlags = texts.some((text) => text.includes("-backend-config"));
  const unsure: Backend["settings"] = hasFlags || trace.isPartial || trace.budget.isSpent ? { config: unknown } : {};

  if (state !== undefined) {
    const values = merge([member(state, "config") ?? null]);
    const entries = [...(values instanceof Map ? values : [])].map(([key, value]): [string, string] =>
      key === unknown ? ["config", unknown] : [key, typeof value === "object" ? spelling(value, trace) : textOf(value)],
    );
    return { type: textOf(member(state, "backend")), settings: { ...Object.fromEntries(entries), ...unsure } };
  }
  // A `generate` block may write the backend. Its text then stands for the settings.
  const written = texts.map((text) => /\bbackend\s+"(\w+)"\s*\{.*/s.exec(text)).findLast((match) => match !== null);
  if (written)
    return { type: written[1] ?? "", settings: { config: written[0].replace(/\s+/g, " ").trim(), ...unsure } };
  return "config" in unsure ? { type: unknown, settings: unsure } : undefined;
}

function spelling(value: Value, { budget }: Trace): string {
  return joined(stringsIn(value, budget), ", ");
}
