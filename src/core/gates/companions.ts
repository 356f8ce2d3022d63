import { isSameOwner, type PullRef, pullText } from "../model/pull.ts";
import { md, series } from "../text/text.ts";
import type { GateFacts, LinkedPull, Verdict } from "./gate.ts";
import { unreadable } from "./link-order.ts";

/** A companion goes after this PR, so it need only be ready: asking for its merge would deadlock. */
export function companions({ pull, links, config }: GateFacts): Verdict[] {
  return links
    .filter(({ kind, cycle, isHidden }) => kind === "companion" && (!cycle || isHidden))
    .map((link): Verdict => {
      const verdict = judge(link, pull, config.companions.require_approval);
      if (!link.isHidden) return verdict;
      const isReady = verdict.state === "met" && !link.cycle;
      return isReady ? { state: "met", note: md`Companion ${pullText(link.ref)} is ready` } : unreadable(link);
    });
}

function judge(link: LinkedPull, leader: PullRef, needsApproval: boolean): Verdict {
  const companion = md`Companion ${pullText(link.ref)}`;
  switch (link.state) {
    case "done":
    case "unapplied":
      return { state: "met", note: md`${companion} is merged` };
    case "open": {
      if (needsApproval && !link.isApproved) {
        const next = link.isInstalled
          ? md`Ask its owners for ${"/approve"}, or someone trusted there for an approving review.`
          : md`A review there counts only once the App is installed, since it must ask who has access. Prow's ${"approved"} label counts anywhere.`;
        return { state: "unmet", reason: md`${companion} is not approved.`, next };
      }
      const facts = [
        link.isApproved ? md`is approved` : md`is open`,
        ...(link.isInstalled && isSameOwner(link.ref, leader) ? [md`waits for this PR`] : []),
      ];
      return { state: "met", note: md`${companion} ${series(facts)}` };
    }
    case "draft":
      return { state: "unmet", reason: md`${companion} is a draft.`, next: md`Mark it ready for review.` };
    case "abandoned":
      return {
        state: "unmet",
        reason: md`${companion} was closed unmerged.`,
        next: md`Reopen it or remove the link.`,
        canWait: false,
      };
    case "unreadable":
      return unreadable(link);
  }
}
