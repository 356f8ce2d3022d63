import { pullText } from "../model/pull.ts";
import { md } from "../text/text.ts";
import type { GateFacts, LinkedPull, Verdict } from "./gate.ts";
import { unreadable } from "./link-order.ts";

/** A `Depends-On` PR goes first: it is merged, and applied if leadline manages it. */
export function dependencies({ links }: GateFacts): Verdict[] {
  return links.filter(({ kind }) => kind === "depends-on").map(judge);
}

function judge(link: LinkedPull): Verdict {
  const ref = pullText(link.ref);
  if (link.state === "done") return { state: "met", note: md`Dependency ${ref} is done` };
  if (link.isHidden) return unreadable(link);
  switch (link.state) {
    case "open":
    case "draft":
      return { state: "unmet", reason: md`Dependency ${ref} is not merged.`, next: md`Merge it first.` };
    case "unapplied":
      return { state: "unmet", reason: md`Dependency ${ref} is merged but not applied.`, next: md`Apply it first.` };
    case "abandoned":
      return {
        state: "unmet",
        reason: md`Dependency ${ref} was closed unmerged.`,
        next: md`Reopen it or remove the link.`,
        canWait: false,
      };
    case "unreadable":
      return unreadable(link);
  }
}
