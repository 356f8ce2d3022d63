import { type ApprovalFacts, ownersOf, type RootApproval } from "../approval/judge.ts";
import type { ReviewAction } from "../approval/review-actions.ts";
import { rejectionText } from "../gates/approval.ts";
import type { Leader } from "../gates/gate.ts";
import { leaderText } from "../gates/leaders.ts";
import { nounOf, pullKey } from "../model/pull.ts";
import type { PullRecord } from "../record/record.ts";
import { md, series, type Text } from "../text/text.ts";

/** Something said unasked, and only once for each `key`. */
export type Notice = { key: string; text: Text };

/** Tells people why their approval does not count. What a push did to it stands in the plan comment instead. */
export function approvalNotices(
  record: PullRecord,
  approvals: readonly RootApproval[],
  facts: ApprovalFacts,
): Notice[] {
  if (approvals.length === 0) return [];
  const rejected = approvals
    .flatMap(({ rejections }) => rejections)
    .flatMap(({ key, next, ...rejection }) =>
      next && !rejection.login.endsWith("[bot]")
        ? [{ key: `void-${key}`, text: md`${rejectionText(rejection)} ${next}` }]
        : [],
    );

  const owners = new Set(record.roots.flatMap((entry) => [...ownersOf(entry, record, facts)]));
  const subject = record.repair ? md`this root` : md`anything that this PR changes`;
  const strangers = facts.reviewers
    .filter(({ login, approvals: given }) => given.length > 0 && !owners.has(login) && !login.endsWith("[bot]"))
    .map(({ login }) => ({
      key: `no-owner-${login}`,
      text: md`The approval by ${login} does not count: they are not an approver of ${subject}. The plan comment says who is.`,
    }));
  // A broken OWNERS file leaves nobody an owner, and the gate says so.
  const isOwnershipSound = approvals.every(({ coverage }) => coverage.problems.length === 0);
  return [...rejected, ...(isOwnershipSound ? strangers : [])];
}

/** Prow ends its own hold on words that end none here, so its label may be gone while this hold stands. */
export function holdNotices(record: PullRecord, acts: readonly ReviewAction[], holders: readonly string[]): Notice[] {
  const last = acts.findLast(({ name }) => name === "hold" || name === "unhold" || name === "inexact-unhold");
  if (last?.name !== "inexact-unhold" || holders.length === 0) return [];
  const text = md`This ${nounOf(record)} is on ${"/hold"} by ${series(holders, { max: 5 })}, even if Prow has taken its label off. To end that, comment ${"/unhold"} on the ${nounOf(record)} itself, with nothing else on its line.`;
  return [{ key: `held-${last.key}`, text }];
}

export function leaderNotices(leaders: readonly Leader[]): Notice[] {
  if (leaders.some(({ state }) => state !== "done")) return [];
  return leaders.map((leader) => ({
    key: `leader-${pullKey(leader.ref)}`,
    text: md`✅ This PR can go ahead: ${leaderText(leader)}, which had to go first, is applied, verified and merged.`,
  }));
}
