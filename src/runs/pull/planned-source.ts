import { discoverRoots } from "../../adapters/repo-files/discover.ts";
import { noCommit } from "../../core/model/pull.ts";
import type { RootRecord } from "../../core/record/record.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { fetchInto, type RepoRules } from "../rules.ts";
import type { PullContext, Source } from "./context.ts";

/** The tree in which this root was last planned. The PR may have been pushed to since, by anyone. */
export async function plannedSource(pr: PullContext, { lastPlanTry, plan }: RootRecord): Promise<Source> {
  if (!lastPlanTry || plan?.tree === pr.tree) return pr;
  return { ...(await sourceAsPlanned(pr.rules, pr.pull.baseBranch, plan, lastPlanTry)), before: pr.before };
}

export async function sourceAsPlanned(
  rules: RepoRules,
  baseBranch: string,
  plan: RootRecord["plan"],
  lastPlanTry: { head: string; base: string },
): Promise<Omit<Source, "before">> {
  const wasMerged = plan?.tree === lastPlanTry.base || lastPlanTry.head === noCommit;
  const commits = wasMerged ? [lastPlanTry.base] : [lastPlanTry.head, lastPlanTry.base];
  await fetchInto(rules, { commits });
  const isThere = (await Promise.all(commits.map((commit) => rules.mirror.has(commit)))).every(Boolean);
  const merge =
    isThere && (wasMerged ? { tree: lastPlanTry.base } : await rules.mirror.merge(lastPlanTry.base, lastPlanTry.head));
  if (!merge || !("tree" in merge)) {
    throw new UserError(md`The commit that was planned is gone.`, { next: md`Comment ${"/plan"}, then try again.` });
  }
  const after = await discoverRoots(await rules.mirror.tree(merge.tree), rules.config, { baseBranch });
  return { rules, tree: merge.tree, after };
}
