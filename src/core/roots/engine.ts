import { RE2JS } from "re2js";
import semver from "semver";
import type { Engine, EnginePin, Root } from "../model/root.ts";
import { md, series, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { meets } from "./constraint.ts";
import type { Discovery, EngineNeeds } from "./discovery.ts";

/** The first of `engines` that fits the root, so the default one wherever it will do. */
export function pickEngine(discovery: Discovery, root: Root, engines: readonly Engine[]): Engine {
  const needs = discovery.facts.get(root.name)?.engine ?? { constraints: [], needsTofu: false };
  const fitting = engines.filter(
    (engine) =>
      (engine.kind === "tofu" || !needs.needsTofu) &&
      // A constraint that is malformed is left for tofu to report.
      needs.constraints.every(({ constraint }) => meets(engine.version, constraint) !== false),
  );
  const [engine] = needs.pin ? pinned(needs.pin, fitting) : fitting;
  if (engine) return engine;

  const installed = series(engines.map(({ kind, version }) => `${kind} ${version}`));
  const reason = md`No installed engine fits ${root.name}: ${describeNeeds(needs)}. This server has ${installed}.`;
  const next = md`Ask for one of those, or have the operator add the right one under ${"engines"}.`;
  throw new UserError(reason, { next });
}

function pinned(pin: EnginePin, engines: readonly Engine[]): Engine[] {
  const matching = byVersion(pin, engines);
  const ofKind = matching.filter(({ kind }) => kind === (pin.kind ?? kind));
  // Repositories that moved to tofu often keep its version in the file that they had.
  return ofKind.length === 0 && pin.allowsTofu ? matching : ofKind;
}

/** Takes what tfenv, tofuenv and tenv take in a version file. */
function byVersion({ file, version }: EnginePin, engines: readonly Engine[]): Engine[] {
  if (version === undefined) return [...engines];
  const newestFirst = engines.toSorted(
    (a, b) => Number(meets(b.version, `> ${a.version}`)) - Number(meets(b.version, `< ${a.version}`)),
  );
  if (/^latest(-stable|-pre|-allowed)?$/.test(version)) return newestFirst;
  if (version === "min-required") return newestFirst.toReversed();

  const [, end, pattern] = /^(latest|min):(.{1,100})$/.exec(version) ?? [];
  const regex = pattern === undefined ? undefined : compileRegex(pattern);
  if (regex) {
    const matching = newestFirst.filter((engine) => regex.matcher(engine.version).find());
    return end === "min" ? matching.toReversed() : matching;
  }

  // `1.8` stands for any 1.8.x.
  if (/^v?\d+(\.\d+)?$/.test(version)) return newestFirst.filter((engine) => semver.satisfies(engine.version, version));
  if (meets("0.0.0", version) !== undefined) return newestFirst.filter((engine) => meets(engine.version, version));
  throw new UserError(md`${file} asks for ${version.slice(0, 60)}, which is not a version.`, {
    next: md`Write one such as ${"1.10.2"}.`,
  });
}

function compileRegex(pattern: string): RE2JS | undefined {
  try {
    return RE2JS.compile(pattern);
  } catch {
    return undefined;
  }
}

function describeNeeds({ pin, constraints, needsTofu }: EngineNeeds): Text {
  const distinct = new Map(constraints.toReversed().map(({ path, constraint }) => [constraint, path]));
  const needs = [
    ...(pin ? [md`${pin.file} asks for ${[pin.kind, pin.version].join(" ").trim()}`] : []),
    ...[...distinct].toReversed().map(([constraint, path]) => md`${path} has the ${"required_version"} ${constraint}`),
    ...(needsTofu ? [md`its ${".tofu"} files need tofu`] : []),
  ];
  return series(needs, { max: 6 });
}
