import { readsLikeAlias } from "../core/approval/alias-names.ts";
import type { Person } from "../core/model/pull.ts";
import { isListed } from "../core/owners/ownership.ts";
import { canWrite, hasAccess } from "./access.ts";
import type { RepoRules } from "./rules.ts";

/** Whether this person may ask. GitHub's `author_association` says nothing of that, and is never read. */
export async function isTrusted({ login, isBot }: Person, rules: RepoRules): Promise<boolean> {
  const { repo, config } = rules;
  const { apps, writers, org_members, teams } = config.trusted;
  if (isBot) return apps.some((app) => `${app.toLowerCase().replace(/\[bot\]$/, "")}[bot]` === login);
  if (await countsAsListed(login, rules)) return true;
  if (writers && (await canWrite(login, rules))) return true;
  if (org_members && (await repo.isOrgMember(login))) return true;
  for (const team of teams) if (await repo.isTeamMember(team, login)) return true;
  return false;
}

/** An alias that nobody defined is read as a login, which a stranger could register. */
export async function isSuspectAlias(login: string, rules: RepoRules): Promise<boolean> {
  return readsLikeAlias(login) && !(await canWrite(login, rules)) && !(await rules.repo.isOrgMember(login));
}

/** For someone who is not trusted: whether access is all that they lack. */
export function lacksOnlyAccess({ login, isBot }: Person, { ownership }: RepoRules): boolean {
  return !isBot && isListed(ownership, login) && !readsLikeAlias(login);
}

async function countsAsListed(login: string, rules: RepoRules): Promise<boolean> {
  if (!isListed(rules.ownership, login) || (await isSuspectAlias(login, rules))) return false;
  return rules.config.approval.skip_collaborators || hasAccess(login, rules);
}
