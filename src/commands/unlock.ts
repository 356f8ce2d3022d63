import { z } from "zod";
import { nounOf } from "../core/model/pull.ts";
import { heldLocks } from "../adapters/store/locks.ts";
import { readOptions, rootsSchema } from "../core/command-syntax/arguments.ts";
import { locationOf, type RootRecord, withRoot } from "../core/record/record.ts";
import type { Ask } from "../core/model/command.ts";
import { noAccess } from "../core/owners/access.ts";
import { approversOfRoot, pathsOfRoot } from "../core/owners/ownership.ts";
import { masker } from "../core/plan/mask.ts";
import { unlocked } from "../core/record/reconcile.ts";
import { failureText } from "../core/report/failure.ts";
import { empty, join, md, series } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { accessNow } from "../runs/access.ts";
import { checkOut, targetOf } from "../runs/checkout/checkout.ts";
import { combine, type Effects, type Job, replied } from "../runs/job.ts";
import { lockEnds } from "../runs/pull/locks.ts";
import { plannedSource } from "../runs/pull/planned-source.ts";
import { settle } from "../runs/pull/settle.ts";
import { namedEntries } from "../runs/pull/named-roots.ts";
import type { CommandSpec } from "./command.ts";
import type { PullContext } from "../runs/pull/context.ts";

const args = rootsSchema.extend({ freesState: z.boolean() });

export const unlock: CommandSpec<z.infer<typeof args>> = {
  name: "unlock",
  usage: "/unlock [ROOT…] [--state]",
  does: "Releases this PR's root locks. `--state` also frees a state lock that a dead run left",
  parse(typed) {
    const { roots, flags } = readOptions(typed, ["--state"]);
    return { roots, freesState: flags.length > 0 };
  },
  args,
  who: "trusted person",
  effect: "none",
  isAudited: true,
  needs: "pull",
  run,
};

async function run(job: Job, pr: PullContext, command: z.infer<typeof args>, ask: Ask): Promise<Effects> {
  const entries = namedEntries(pr, command.roots);
  const isNamed = (location: string): boolean => entries.some((entry) => locationOf(entry) === location);
  const held = await heldLocks(job.store.db, job.run.ref);
  const locks = held.filter(({ location }) => command.roots.length === 0 || isNamed(location));
  const unsaved = locks.filter(({ state }) => state === "unsaved").map(({ rootName }) => rootName);
  if (unsaved.length > 0) {
    const next = md`Ask leadline's operator to recover it; only they can unlock this root.`;
    throw new UserError(md`tofu could not save the state of ${series(unsaved)}.`, { next });
  }
  const freed = command.freesState ? await freeStateLocks(job, pr, entries, ask) : [];

  const released = entries.filter((entry) => locks.some(({ location }) => location === locationOf(entry)));
  const record = [...released, ...freed].reduce((sum, entry) => {
    const stateLockId = freed.includes(entry) ? undefined : entry.applied?.stateLockId;
    return withRoot(sum, unlocked({ ...entry, applied: entry.applied && { ...entry.applied, stateLockId } }));
  }, pr.record);

  const names = locks.map(({ rootName }) => rootName);
  const text = join(
    [
      freed.length > 0 ? md`Freed the state lock of ${series(freed.map(({ root }) => root.name))}.` : empty,
      names.length > 0
        ? md`Released the root lock on ${series(names, { max: 20 })}.`
        : md`This ${nounOf(record)} holds no root lock${command.roots.length > 0 ? md` there` : empty}.`,
      released.some(({ applied }) => applied) && record.state === "open" && !record.repair
        ? md`Another PR may now undo what this one applied, so ${"leadline/apply"} is pending until an ${"/apply"} proves it again.`
        : empty,
    ],
    " ",
  );
  const settled = record.state === "closed" ? {} : await settle(job, { ...pr, record });
  return combine(settled, replied(job, { kind: "notice", text }, "unlocked"), {
    locks: lockEnds(locks, record, record.state),
    run: { roots: names.map((name) => ({ name, outcome: "unlocked" })) },
  });
}

async function freeStateLocks(
  job: Job,
  pr: PullContext,
  entries: readonly RootRecord[],
  ask: Ask,
): Promise<RootRecord[]> {
  const stuck = entries.filter(({ applied }) => applied?.stateLockId !== undefined);
  if (stuck.length === 0) {
    const next = md`Whoever holds it must free it. If that is a run of leadline's whose machine was lost, or the backend is neither ${"gcs"} nor ${"s3"} with an ${"aws"} binding, use ${"tofu force-unlock"}. ${"/unlock"} alone releases the root locks.`;
    throw new UserError(md`leadline knows of no state lock that a run here has left.`, { next });
  }
  await requireApprover(ask.by.login, pr, stuck);
  for (const entry of stuck) {
    await using checkout = await checkOut(job, await plannedSource(pr, entry));
    const target = await targetOf(job, checkout, entry.root);
    const outcome = await job.runner.freeStateLock({ target, lockId: entry.applied?.stateLockId ?? "" });
    if (outcome.state === "freed") continue;
    const why = failureText(outcome.failure, masker(job.secrets));
    throw new UserError(md`The state lock of ${entry.root.name} was not freed.`, { next: md`\n\n${why}` });
  }
  return stuck;
}

async function requireApprover(
  login: string,
  { rules, files }: PullContext,
  entries: readonly RootRecord[],
): Promise<void> {
  const paths = entries.flatMap(({ root }) => pathsOfRoot(root.dir, files));
  const { ownership } = await accessNow(rules, { speakers: [login], paths });
  for (const { root } of entries) {
    const { logins, lackingAccess } = approversOfRoot(ownership, root.dir, files);
    if (logins.includes(login)) continue;
    const why = lackingAccess.includes(login) ? md`As for ${login}, ${noAccess(ownership).reason}` : empty;
    const next =
      logins.length > 0
        ? md`Ask ${series(logins, { word: "or", max: 8 })}.`
        : md`It has none who counts: name one on the default branch.`;
    throw new UserError(join([md`Only an approver of ${root.name} can free its state lock.`, why], " "), { next });
  }
}
