import semver from "semver";
import type { EngineRelease } from "../model/root.ts";
import type { HclFile } from "./hcl-file.ts";

/** What one file asks of the engine's version. `overridden` is a `required_version` that an override file replaces. */
export type VersionRule = { path: string; constraint: string; source: "required_version" | "overridden" | "language" };

/** From this version on OpenTofu knows the `language` block, and leaves `required_version` in `.tf` files to Terraform. */
export const languageSince = "1.12.0";

/** `files` are one module's, in the order in which they are loaded. */
export function versionRules(
  files: readonly (HclFile & { path: string })[],
  isOverride: (path: string) => boolean,
): VersionRule[] {
  const lastOverride = files.findLastIndex((file) => isOverride(file.path) && file.requiredVersions.length > 0);
  return files.flatMap(({ path, requiredVersions, compatibleWith }, index): VersionRule[] => {
    const source = index < lastOverride ? "overridden" : "required_version";
    const language = compatibleWith?.length === 0 ? [`>= ${languageSince}`] : (compatibleWith ?? []);
    return [
      ...requiredVersions.map((constraint) => ({ path, constraint, source }) as const),
      ...language.map((constraint) => ({ path, constraint, source: "language" }) as const),
    ];
  });
}

/** Whether the engine itself would go on. A constraint that is malformed is left for it to report. */
export function accepts({ kind, version }: EngineRelease, { path, constraint, source }: VersionRule): boolean {
  const isMet = meets(version, constraint) !== false;
  const knowsLanguage = kind === "tofu" && meets(version, `>= ${languageSince}`) === true;
  if (source === "language") return knowsLanguage && isMet;
  // It then checks each file by itself, so an override replaces nothing.
  if (knowsLanguage) return isMet || !isTofuFile(path);
  return isMet || source === "overridden";
}

/** The one release that a version file or a constraint names, if it names one in full. */
export function exactVersion(written: string): string | undefined {
  const exact = /^=?\s*v?((?:(?:0|[1-9]\d{0,3})\.){2}(?:0|[1-9]\d{0,3})(?:-(?:alpha|beta|rc)\d{1,12})?)$/;
  return written.split(",").flatMap((term) => exact.exec(term.trim())?.[1] ?? [])[0];
}

export function isTofuFile(path: string): boolean {
  return /\.tofu(\.json)?$/.test(path);
}

/** Whether a version meets a constraint in tofu's syntax, such as `>= 1.6, != 1.7.1`. Undefined if it is none. */
export function meets(version: string, constraint: string): boolean | undefined {
  // Tofu holds a pre-release to the constraints of its release.
  const release = semver.coerce(version) ?? new semver.SemVer("0.0.0");
  const verdicts = constraint.split(",").map((term) => meetsTerm(release, term.trim()));
  return verdicts.includes(undefined) ? undefined : verdicts.every(Boolean);
}

function meetsTerm(release: semver.SemVer, term: string): boolean | undefined {
  const [, operator = "=", digits] = /^(=|!=|[<>]=?|~>)?\s*v?(\d+(?:\.\d+){0,2})(?:[-+][\w.+-]+)?$/.exec(term) ?? [];
  const bound = semver.coerce(digits);
  if (!digits || !bound) return undefined;
  const order = release.compare(bound);
  if (operator === "~>") {
    // Only the last number that is written may rise.
    const fixed = [release.major === bound.major, release.minor === bound.minor].slice(0, digits.split(".").length - 1);
    return order >= 0 && fixed.every(Boolean);
  }
  if (operator === "!=") return order !== 0;
  return operator.includes(order < 0 ? "<" : order > 0 ? ">" : "=");
}
