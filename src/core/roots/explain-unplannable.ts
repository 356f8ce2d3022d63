import type { RepoConfig } from "../config/repo-config.ts";
import type { Cause, Unplannable } from "./unplannable.ts";
import { empty, md, series, type Text } from "../text/text.ts";

type Subject = Pick<Unplannable, "name" | "cause"> & { paths?: readonly string[] };

/** For each cause: what is not planned and why, then the ways on. */
export function explainUnplannable(
  subjects: readonly Subject[],
  config: RepoConfig,
  max?: number,
): { reason: Text; next: Text }[] {
  return [...Map.groupBy(subjects, ({ cause }) => cause)].map(([cause, alike]) => {
    const names = alike.map(({ name }) => name);
    const paths = [...new Set(alike.flatMap((one) => one.paths ?? []))];
    const isNamed = paths.every((path) => names.includes(path));
    const changed = isNamed ? empty : md` This PR changes ${series(paths, { max: 5 })}.`;
    return { reason: md`${causeText(cause, names, max)}${changed}`, next: waysOn(cause, waiverOf(names), config) };
  });
}

export function causeText(cause: Cause, names: readonly string[], max = 8): Text {
  const subject = series(names, { max });
  const reasons: Record<Cause, Text> = {
    terragrunt: md`leadline cannot tell which Terragrunt units that stands for`,
    excluded: md`its Terragrunt config excludes it`,
    unlisted: md`the config leaves out a directory that has state of its own`,
    "no-hcl": md`the config lists a directory that has no HCL`,
    "new-entry": md`an entry in this PR's own config counts only once it is merged`,
    "changed-entry": md`new settings in this PR's own config count only once they are merged`,
    "unused-settings": md`no root is given that file`,
    unreadable: md`HCL that is too large, too deep or in Git LFS may hide a root`,
  };
  return md`Not planned: ${subject}, since ${reasons[cause]}.`;
}

function waysOn(cause: Cause, waive: string, { atlantis, files }: RepoConfig): Text {
  const file = files.at(-1) ?? ".github/leadline.yml";
  // A new leadline.yml would take the place of Atlantis's file.
  const ignore = md`${atlantis ? "autodiscover.ignore_paths" : "ignore"} in ${file} on the default branch`;
  const byHand = md`handle it by hand and have an approver comment ${waive}`;
  const afterMerge = md`have an approver comment ${waive}, merge, and then comment ${"/plan"} here`;
  switch (cause) {
    case "terragrunt":
    case "no-hcl":
      return md`Apply it by hand and have an approver comment ${waive}, or put it under ${ignore}.`;
    case "excluded":
    case "unlisted":
      return md`List it under ${atlantis ? "projects" : "roots"} or ${ignore}, or ${byHand}.`;
    case "new-entry":
      return md`Merge the entry first in a PR of its own, with a README if the directory is new. Or ${afterMerge}.`;
    case "changed-entry":
      return md`To go on, ${afterMerge}.`;
    case "unused-settings":
      return md`List it under a ${atlantis ? md`workflow's ${"extra_args"}` : md`root's ${"var_files"} or ${"backend_config"}`}, put it under ${ignore}, or ${byHand}.`;
    case "unreadable":
      return md`Split it or store it in git, put it under ${ignore}, or ${byHand}.`;
  }
}

function waiverOf([name = "", other]: readonly string[]): string {
  if (other !== undefined) return "/waive NAME-OR-GLOB REASON";
  return `/waive ${/[\s,]/.test(name) ? `"${name}"` : name} REASON`;
}
