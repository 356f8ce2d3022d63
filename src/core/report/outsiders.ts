import type { RepoConfig } from "../config/repo-config.ts";
import type { RootRecord } from "../record/record.ts";
import { empty, md, series, type Text } from "../text/text.ts";
import { planCommand, rootNames } from "./loose-ends.ts";
import { trustedText } from "./statuses.ts";

/** The names are code, so nobody is pinged. */
export function outsiderText(roots: readonly RootRecord[], config: RepoConfig, owners: readonly string[]): Text {
  const example = owners.length > 0 ? md`, such as ${series(owners.slice(0, 3), { word: "or" })},` : empty;
  return md`This PR affects ${rootNames(roots)}. A plan runs its code, so ${trustedText(config)}${example} must read it and comment ${commandFor(roots)}. Each later push needs that again.`;
}

export function okToTestHint(roots: readonly RootRecord[]): Text {
  return md`${"/ok-to-test"} starts no plan, since it would also cover later pushes. To plan this commit, comment ${commandFor(roots)}.`;
}

function commandFor(roots: readonly RootRecord[]): Text {
  return roots.some(({ root, isAutomatic }) => root.isOptIn && !isAutomatic) ? planCommand(roots) : md`${"/plan"}`;
}
