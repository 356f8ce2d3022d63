import { z } from "zod";
import type { Push } from "../../../core/model/pull.ts";
import { type Api, unless } from "../api.ts";
import { person, pull, review, time } from "../payloads.ts";
import type { RepoParams } from "../repo-client.ts";
import type { LabelEvent, ForgeRepo } from "../../../ports/forge.ts";
import { descriptionsOf } from "./descriptions.ts";

type PullCalls = Pick<ForgeRepo, "pull" | "reviews" | "labelEvents" | "descriptions" | "pushes">;

/** 403 comes from an organisation's IP allow list, and 451 from a takedown. */
const unreadable = [403, 404, 410, 451];
const maxPushes = 1000;

const issueEvent = z.object({
  event: z.string(),
  actor: person,
  label: z.object({ name: z.string() }).nullish(),
  created_at: time,
});

const activity = z.object({
  activity_type: z.string(),
  before: z.string(),
  after: z.string(),
  actor: person,
  timestamp: time,
});

export function pullCalls(api: Api, address: RepoParams): PullCalls {
  return {
    pull(number, { isNew = false } = {}) {
      const route = "GET /repos/{owner}/{repo}/pulls/{number}";
      return unless(unreadable, api.call(route, { ...address, number }, pull, { waitsOut404: isNew }), undefined);
    },
    async reviews(number) {
      const route = "GET /repos/{owner}/{repo}/pulls/{number}/reviews";
      const reviews = await Array.fromAsync(
        api.items(route, { ...address, number }, z.array(review), { waitsOut404: true }),
      );
      return reviews.filter((found) => found !== undefined).sort((a, b) => a.submittedAt - b.submittedAt);
    },
    async labelEvents(number) {
      const route = "GET /repos/{owner}/{repo}/issues/{number}/events";
      const events = await Array.fromAsync(
        api.items(route, { ...address, number }, z.array(issueEvent), { waitsOut404: true }),
      );
      return events.flatMap(({ event, actor, label, created_at }): LabelEvent[] =>
        label && (event === "labeled" || event === "unlabeled")
          ? [{ action: event, label: label.name, by: actor, at: created_at }]
          : [],
      );
    },
    descriptions: (number) => descriptionsOf(api, address, number),
    pushes: (branch) => unless(unreadable, pushesTo(api, address, branch), undefined),
  };
}

async function pushesTo(api: Api, address: RepoParams, branch: string): Promise<Push[] | undefined> {
  const params = { ...address, ref: `refs/heads/${branch}`, direction: "desc" };
  const pushes: Push[] = [];
  for await (const item of api.items("GET /repos/{owner}/{repo}/activity", params, z.array(activity))) {
    if (item.activity_type === "branch_deletion") continue;
    if (pushes.length === maxPushes) return undefined;
    pushes.push({ before: item.before, after: item.after, by: item.actor, at: item.timestamp });
    if (item.activity_type === "branch_creation") break;
  }
  return pushes.reverse();
}
