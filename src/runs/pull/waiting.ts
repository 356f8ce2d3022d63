import { unfinishedRuns } from "../../adapters/store/claims.ts";
import { columnsOf } from "../../adapters/store/repos.ts";
import { cancelledUpTo } from "../../adapters/store/runs.ts";
import { stoodSince } from "../../core/approval/timeline.ts";
import type { Waiting } from "../../core/gates/gate.ts";
import { blockersOf, judgeGates } from "../../core/gates/gates.ts";
import type { Message } from "../../core/model/message.ts";
import { nounOf } from "../../core/model/pull.ts";
import type { PullRecord } from "../../core/record/record.ts";
import type { NewRun, WaitingApply } from "../../core/record/run.ts";
import { brokenBinding, maxWaitDays, readyRun, withWaiting } from "../../core/record/waiting.ts";
import { noticeMessage } from "../../core/report/reply.ts";
import { endedNotice } from "../../core/report/waiting.ts";
import { md, type Text } from "../../core/text/text.ts";
import type { Job } from "../job.ts";
import type { PullContext, PullFacts } from "./context.ts";
import { gateFacts } from "./facts.ts";
import { allHeads, diffsSince } from "./pushes.ts";

/** `waiting` also has those that are ready and have yet to start. */
type Review = { record: PullRecord; waiting: Waiting[]; messages: Message[]; followUps: NewRun[] };

/** Ends each waiting apply that no longer holds, starts each whose gates are met, and keeps the rest. */
export async function reviewWaits(job: Job, pr: PullContext, facts: PullFacts): Promise<Review> {
  const { record } = pr;
  const waiting = (await startingWaits(job)).map((wait): Waiting => ({ wait, blockers: [] }));
  const messages: Message[] = [];
  const followUps: NewRun[] = [];
  for (const wait of await uncancelledWaits(job, record)) {
    const why = await whyWaitEnds(job, pr, wait);
    if (why) {
      messages.push(endMessage(record, wait, why));
      continue;
    }
    const names = wait.roots.filter(({ outcome }) => outcome === "waiting").map(({ name }) => name);
    const due = record.roots.filter(({ root }) => names.includes(root.name));
    const blockers = blockersOf(judgeGates(await gateFacts(job, pr, facts, due)));
    waiting.push({ wait, blockers });
    if (blockers.length === 0) followUps.push(readyRun(record, wait));
  }
  const kept = waiting.filter(({ blockers }) => blockers.length > 0).map(({ wait }) => wait);
  return { record: withWaiting(record, kept), waiting, messages, followUps };
}

/** For a PR that was closed, at which nothing else looks. */
export async function endWaits(job: Job, record: PullRecord): Promise<Pick<Review, "record" | "messages">> {
  const waits = await uncancelledWaits(job, record);
  const messages = waits.map((wait) => endMessage(record, wait, md`this ${nounOf(record)} was closed`));
  return { record: withWaiting(record, []), messages };
}

/** It follows "because". A diff that changed and changed back ends a wait, as it does an approval. */
export async function whyWaitEnds(job: Job, pr: PullContext, { ask, roots }: WaitingApply): Promise<Text | undefined> {
  const broken = brokenBinding(roots, pr.record);
  if (broken) return broken;
  if (job.forge.now() - ask.at >= maxWaitDays * 86_400_000) return md`${maxWaitDays} days have passed`;
  const diffs = await diffsSince(ask.at, await allHeads(job, pr), pr);
  return stoodSince(diffs, ({ isSame }) => isSame).since < ask.at ? undefined : md`a push has changed the diff`;
}

/** `/cancel` runs beside the PR's other runs, so it leaves the record to them. Its own answer tells of the end. */
export async function uncancelledWaits(
  { store }: Pick<Job, "store">,
  { ref, waitingApplies }: PullRecord,
): Promise<WaitingApply[]> {
  if (!waitingApplies) return [];
  const cancelId = await cancelledUpTo(store.db, await columnsOf(store.db, ref));
  return waitingApplies.filter(({ ask }) => ask.commentId >= cancelId);
}

async function startingWaits({ store, run }: Job): Promise<WaitingApply[]> {
  const others = (await unfinishedRuns(store.db, run.ref)).filter(({ id, interrupt }) => id !== run.id && !interrupt);
  return others.flatMap(({ id, request }) =>
    request.kind === "command" && request.waitedFor
      ? [{ runId: id, command: request.command, ask: request.ask, roots: request.waitedFor }]
      : [],
  );
}

function endMessage({ ref }: PullRecord, wait: WaitingApply, why: Text): Message {
  const { key, text } = endedNotice(wait, why);
  return noticeMessage(ref, key, text);
}
