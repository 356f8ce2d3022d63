import { RE2JS } from "re2js";
import semver from "semver";
import type { Engine, EnginePin, EngineRelease, Root } from "../model/root.ts";
import { empty, join, md, own, series, type Text } from "../text/text.ts";
import { UserError } from "../text/user-error.ts";
import { accepts, exactVersion, isTofuFile, languageSince, meets, type VersionRule } from "./constraint.ts";
import { declaredVersions, type Discovery, type EngineNeeds } from "./discovery.ts";

/** OpenTofu began at 1.6, and that series ended before Terraform's. */
const tofuReleases = ">= 1.6.0, != 1.6.4, != 1.6.5, != 1.6.6";
const maxNamedVersions = 100;
/** Before it, `show -json` does not mark all that a provider calls sensitive, so secrets would go unmasked. */
const oldestTerraform = "1.4.6";

/** Without `path`, it is still to be downloaded. */
export type EngineChoice = EngineRelease & { path?: string };

/**
 * The first of `engines` that fits the root, so the default one wherever it will do. Else, with `mayDownload`, the
 * release that the root names. A range names none: what it means would change with every release.
 */
export function pickEngine(
  discovery: Discovery,
  root: Root,
  engines: readonly Engine[],
  mayDownload = false,
): EngineChoice {
  const written = withBinary(discovery.facts.get(root.name)?.engine ?? { constraints: [], needsTofu: false });
  const needs = mayDownload ? withToolVersions(written) : written;
  const release = namedRelease(needs, Object.keys(declaredVersions(discovery, root).providers));
  const bar = release && whyNotDownloaded(release);
  const choices = [...fitting(needs, engines), ...(mayDownload && release && !bar ? [release] : [])];
  const engine = choices.find((choice) => isMeant(needs, choice)) ?? choices[0];
  if (engine) return engine;

  const installed = series(engines.map(({ kind, version }) => `${kind} ${version}`));
  const reason = md`No installed engine fits ${root.name}: ${describeNeeds(needs)}. This server has ${installed}.`;
  const offer =
    release && !bar
      ? md`With ${"engine_downloads"}, leadline would fetch ${own(release.kind)} ${release.version}.`
      : empty;
  const limit = md`Only an exact version is downloaded, such as one in ${".opentofu-version"} or ${".terraform-version"}.`;
  throw new UserError(reason, { next: join([advice(needs), mayDownload ? (bar ?? limit) : offer], " ") });
}

/** A PR picks the release, and must not pick one whose plans say less than leadline goes by. */
function whyNotDownloaded({ kind, version }: EngineRelease): Text | undefined {
  if (version.includes("-")) return md`A pre-release is not downloaded, since its plans may not show all that it does.`;
  if (kind === "tofu" || meets(version, `>= ${oldestTerraform}`)) return undefined;
  return md`Terraform before ${own(oldestTerraform)} is not downloaded, since its plans do not mark every secret.`;
}

/** The exact version of Terragrunt that a unit asks for. */
export function pinnedTerragrunt(discovery: Discovery, root: Root): string | undefined {
  const needs = root.driver === "terragrunt" ? discovery.facts.get(root.name)?.engine : undefined;
  return needs?.downloadPins?.terragrunt ?? exactVersion(needs?.terragrunt?.constraint ?? "");
}

/** A unit's `terraform_binary` gives the kind where no pin does. tofu stands in for a Terraform that the server lacks. */
function withBinary(needs: EngineNeeds): EngineNeeds {
  const kind = needs.terragrunt?.binary?.split("/").at(-1);
  if (needs.pin?.kind || (kind !== "tofu" && kind !== "terraform")) return needs;
  return { ...needs, pin: { file: "terraform_binary", ...needs.pin, kind, allowsTofu: kind === "terraform" } };
}

/** `.tool-versions` counts where nothing else gives a version. */
function withToolVersions(needs: EngineNeeds): EngineNeeds {
  const { pin, downloadPins: { engine } = {} } = needs;
  const isOverruled = pin && (pin.version !== undefined || pin.kind !== engine?.kind);
  return isOverruled ? needs : { ...needs, pin: engine };
}

/** Where both makers could be meant, the lock file's registry tells. Without one, a pin is Terraform's by its name. */
function namedRelease(needs: EngineNeeds, providers: readonly string[]): EngineRelease | undefined {
  const { pin, constraints } = needs;
  const rules = constraints.filter(({ source }) => source !== "overridden").map(({ constraint }) => constraint);
  const [version] = [pin?.version ?? "", ...rules].flatMap((written) => exactVersion(written) ?? []);
  if (version === undefined) return undefined;
  const isLockedAt = (registry: string): boolean => providers.some((address) => address.startsWith(`${registry}/`));
  const prefersTofu = isLockedAt("registry.opentofu.org") || !(pin || isLockedAt("registry.terraform.io"));
  const kinds = prefersTofu ? (["tofu", "terraform"] as const) : (["terraform", "tofu"] as const);
  return kinds
    .filter((kind) => kind !== "tofu" || meets(version, tofuReleases))
    .flatMap((kind) => fitting(needs, [{ kind, version }]))[0];
}

/** One that meets every `required_version` comes before one that ignores some, so that no state is upgraded unasked. */
function fitting(needs: EngineNeeds, engines: readonly EngineChoice[]): EngineChoice[] {
  const { pin, constraints, needsTofu } = needs;
  const able = engines.filter(
    (engine) => (engine.kind === "tofu" || !needsTofu) && constraints.every((rule) => accepts(engine, rule)),
  );
  const meant = able.filter((engine) => isMeant(needs, engine));
  return [meant, able].flatMap((some) => (pin ? pinned(pin, some) : some));
}

function isMeant({ constraints }: EngineNeeds, { version }: EngineRelease): boolean {
  return constraints.every(({ constraint, source }) => source === "overridden" || meets(version, constraint) !== false);
}

/** Names only engines that would be picked, if there are such releases. */
function advice(needs: EngineNeeds): Text {
  const possible = fitting(needs, conceivableEngines(needs));
  // A pattern may match a version that nothing names.
  const isPattern = needs.pin?.version?.includes(":") ?? false;
  if (possible.length === 0 && !isPattern) return md`No release of tofu or Terraform can fit that, so change it.`;

  const kinds = new Set(possible.filter((engine) => isMeant(needs, engine)).map(({ kind }) => kind));
  const [only] = kinds.size === 1 ? kinds : [];
  const wanted =
    kinds.size === 0 && !isPattern
      ? md`OpenTofu 1.12 or later`
      : md`${own(only ?? "an engine")} in a version that fits`;
  const newer = possible.some((engine) => !isMeant(needs, engine))
    ? md`From 1.12 on, OpenTofu ignores ${"required_version"} in ${".tf"} files.`
    : empty;
  return join([md`Allow one of those, or have the operator add ${wanted} under ${"engines"}.`, newer], " ");
}

/** If any version fits, so does one that is named, or the next after it. */
function conceivableEngines({ pin, constraints }: EngineNeeds): EngineRelease[] {
  const written = [pin?.version, languageSince, tofuReleases, "0", ...constraints.map(({ constraint }) => constraint)];
  const named = [...new Set(written.join(" ").match(/\d+(\.\d+){0,2}/g))].slice(0, maxNamedVersions);
  const versions = named
    .flatMap((digits) => semver.coerce(digits) ?? [])
    .flatMap(({ major, minor, patch }) => [patch, patch + 1].map((last) => `${major}.${minor}.${last}`));
  const ofKind = (kind: Engine["kind"]): EngineRelease[] => versions.map((version) => ({ kind, version }));
  return [...ofKind("tofu").filter(({ version }) => meets(version, tofuReleases)), ...ofKind("terraform")];
}

function pinned(pin: EnginePin, engines: readonly EngineChoice[]): EngineChoice[] {
  const matching = byVersion(pin, engines);
  const ofKind = matching.filter(({ kind }) => kind === (pin.kind ?? kind));
  // Repositories that moved to tofu often keep its version in the file that they had.
  return ofKind.length === 0 && pin.allowsTofu ? matching : ofKind;
}

/** Takes what tfenv, tofuenv and tenv take in a version file. */
function byVersion({ file, version }: EnginePin, engines: readonly EngineChoice[]): EngineChoice[] {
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
  // Only OpenTofu heeds an overridden one, and only in its own files.
  const heeded = constraints.filter(({ path, source }) => source !== "overridden" || isTofuFile(path));
  const distinct = Map.groupBy(heeded, ({ source, constraint }) => `${source} ${constraint}`);
  const needs = [
    ...(pin ? [md`${pin.file} asks for ${[pin.kind, pin.version].join(" ").trim()}`] : []),
    ...[...distinct.values()].flatMap(([first]) => (first ? [describeRule(first)] : [])),
    ...(needsTofu ? [md`its ${".tofu"} files need tofu`] : []),
  ];
  return series(needs, { max: 6 });
}

function describeRule({ path, constraint, source }: VersionRule): Text {
  if (source !== "language") return md`${path} has the ${"required_version"} ${constraint}`;
  return md`${path} has a ${"language"} block, which needs OpenTofu 1.12 or later and ${constraint}`;
}
