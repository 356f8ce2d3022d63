import { md } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

/** An owner who sees a drift issue will comment `/plan`, and may so leave too few who can approve. */
export function repairAuthor({ record: { repair }, approvals, config }: GateFacts): Verdict[] {
  const isShort = approvals.some(({ coverage }) => coverage.problems.length > coverage.broken.length);
  if (!repair || !isShort || config.approval.allow_author) return [];
  const note = md`${repair.author.login} asked for this plan, and so cannot approve it. If someone else comments ${"/plan"}, they become its author instead.`;
  return [{ state: "warning", note }];
}
