import type { ForgeEvent, RepoEvent } from "../ports/forge.ts";
import { restartPlansOfOtherHeads } from "../adapters/store/cancelling.ts";
import { readDriftIssue } from "../adapters/store/drift-issues.ts";
import { addHistory } from "../adapters/store/history.ts";
import { addMergeGroup, dropMergeGroup } from "../adapters/store/merge-groups.ts";
import { addMessage } from "../adapters/store/outbox.ts";
import { openPullsOf, pullsLinkingTo } from "../adapters/store/pulls.ts";
import { addRun, commandLoad, isStored } from "../adapters/store/runs.ts";
import type { Db } from "../adapters/store/schema.ts";
import { originalOfComment, originalOfLine, originalOfReview } from "../core/approval/review-actions.ts";
import { snapshotOf } from "../core/approval/timeline.ts";
import { commands } from "../commands/index.ts";
import { maxCommands, parseCommands } from "../core/command-syntax/parse.ts";
import { okToTest } from "../core/command-syntax/slash.ts";
import type { Limits } from "../core/config/operator.ts";
import type { PullRef } from "../core/model/pull.ts";
import { type NewRun, repoRun, syncRun } from "../core/record/run.ts";
import { noticeMessage } from "../core/report/reply.ts";
import { md } from "../core/text/text.ts";
import { isRightlyNamed } from "../runs/identity.ts";
import type { IntakeServices } from "../runs/job.ts";

type EventOf<Kind> = Extract<ForgeEvent, { kind: Kind }>;

const maxWaitingPerPerson = 200;

/** Stores all that an event means. Storing one twice changes nothing. */
export async function receiveEvent(services: IntakeServices, event: ForgeEvent): Promise<void> {
  const { store, operator, log } = services;
  if (event.kind === "installed") {
    for (const repo of event.repos) await store.write((tx) => addRun(tx, repoRun(repo, { kind: "survey" })));
  } else if (await isRightlyNamed(services, event.repository)) {
    // Only now does a repository's new name lead to its issues.
    if (event.kind === "comment" && event.isOnIssue && !(await readDriftIssue(store.db, event.ref))) return;
    await store.write((tx) => storeEvent(tx, event, operator.limits));
  } else {
    log.warn(`A webhook was dropped: ${event.repository.name} is not, or no longer, the repository that it tells of.`);
  }
}

function storeEvent(tx: Db, event: RepoEvent, limits: Limits): Promise<void> {
  switch (event.kind) {
    case "comment":
      return storeComment(tx, event, limits);
    case "line comment":
      return storeLineComment(tx, event);
    case "merge group":
      return storeMergeGroup(tx, event);
    case "pull":
      return storePull(tx, event);
    case "review":
      return storeReview(tx, event);
    case "push":
      return storePush(tx, event);
  }
}

async function storeComment(tx: Db, event: EventOf<"comment">, limits: Limits): Promise<void> {
  const { action, ref, comment, sender } = event;
  const { author, body } = comment;
  const isOwnDoing = author.isBot && sender.login === author.login;
  if (isOwnDoing && (action !== "created" || body.startsWith("<!-- leadline:"))) return;

  // The forge's clock ticks in seconds, so its timestamps hide an edit in a comment's first second.
  if (action === "edited") {
    await addHistory(tx, ref, { tamperings: [{ commentId: comment.id, by: sender.login, at: comment.updatedAt }] });
  }
  // A deletion can arrive before the creation, and tells the first words too.
  const isAsWritten = action === "created" || (action === "deleted" && comment.updatedAt === comment.createdAt);
  const statement = isAsWritten ? originalOfComment(comment) : undefined;
  if (statement) await addHistory(tx, ref, { originals: [statement] });
  if (action !== "created" || statement?.signals.length) await syncWithLinked(tx, ref);
  if (action === "created") await storeCommands(tx, event, limits);
}

async function storeLineComment(tx: Db, { action, ref, comment }: EventOf<"line comment">): Promise<void> {
  const original = originalOfLine(comment, action === "created" ? comment.updatedAt : comment.createdAt);
  if (original.signals.length === 0) return;
  await addHistory(tx, ref, { originals: [original] });
  await syncWithLinked(tx, ref);
}

async function storeMergeGroup(tx: Db, { action, group }: EventOf<"merge group">): Promise<void> {
  if (action === "ended") return dropMergeGroup(tx, group);
  await addMergeGroup(tx, group);
  await addRun(tx, repoRun(group.ref.repo, { kind: "merge-queue" }));
}

async function storeCommands(tx: Db, { ref, comment }: EventOf<"comment">, limits: Limits): Promise<void> {
  const own = new Set(parseCommands(comment.body, commands).map((command) => JSON.stringify(command)));
  const all =
    /atlantis/i.test(comment.body) || own.size > 0 ? parseCommands(comment.body, commands, { atlantis: true }) : [];
  const distinct = [...new Map(all.map((command) => [JSON.stringify(command), command]))];
  const ask = { by: comment.author, commentId: comment.id, at: comment.createdAt };
  const runs = distinct.map(([text, command], index): NewRun => {
    const { effect = "none", isAudited = false } = commands.find(({ name }) => name === command.name) ?? {};
    const request = { kind: "command", command, ask, isAtlantis: !own.has(text) } as const;
    return { ref, request, effect, isAudited, idempotencyKey: `comment ${comment.id} ${index}` };
  });
  if (!runs[0] || (await isStored(tx, runs[0]))) return;
  // Words that are another bot's get no 👀.
  const isForUs = distinct.some(([text, { name }]) => own.has(text) && name !== okToTest);

  const asker = ask.by.login;
  const { recent, waiting } = await commandLoad(tx, { asker, ref });
  if (runs.length > maxCommands || recent >= limits.commands_per_minute || waiting >= maxWaitingPerPerson) {
    const text = md`${asker} has given too many commands at once, so the latest are ignored. Wait a minute, then give again those without a 👀, at most ${maxCommands} to a comment.`;
    const key = `flood-${asker}-${Math.floor(ask.at / 600_000)}`;
    if (isForUs) await addMessage(tx, noticeMessage(ref, key, text));
    return;
  }
  if (isForUs) await addMessage(tx, { ref, op: "react", commentId: comment.id });
  for (const run of runs) await addRun(tx, run);
}

async function storePull(tx: Db, { change, ref, pull, sender, before }: EventOf<"pull">): Promise<void> {
  const bringsHead = change === "opened" || change === "reopened" || change === "pushed";
  await addHistory(tx, ref, { snapshots: [{ ...snapshotOf(pull), ...(bringsHead && { by: sender, before }) }] });
  if (change === "pushed") await restartPlansOfOtherHeads(tx, ref, pull.head);
  // A gate may read any label, so none is picked out.
  if (change !== "other") await syncWithLinked(tx, ref, bringsHead ? pull.head : undefined);
}

async function storeReview(tx: Db, { action, ref, review }: EventOf<"review">): Promise<void> {
  if (action === "submitted") await addHistory(tx, ref, { originals: [originalOfReview(review)] });
  await syncWithLinked(tx, ref);
}

async function storePush(tx: Db, { repo, branch, isDefaultBranch }: EventOf<"push">): Promise<void> {
  const isBase = isDefaultBranch || (await openPullsOf(tx, repo)).some(({ baseBranch }) => baseBranch === branch);
  if (isBase) await addRun(tx, repoRun(repo, { kind: "branch" }));
}

async function syncWithLinked(tx: Db, ref: PullRef, head?: string): Promise<void> {
  await addRun(tx, syncRun(ref, head));
  for (const linking of await pullsLinkingTo(tx, ref)) await addRun(tx, syncRun(linking));
}
