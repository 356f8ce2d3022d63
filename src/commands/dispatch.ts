import { z } from "zod";
import { textSchema } from "../core/text/schema.ts";
import { hasBegunApplying, hasWaited, type Request, syncRun } from "../core/record/run.ts";
import { okToTest } from "../core/command-syntax/slash.ts";
import { nounOf } from "../core/model/pull.ts";
import { noAccess } from "../core/owners/access.ts";
import { errorReply, refusal } from "../core/report/reply.ts";
import { trustedText } from "../core/report/statuses.ts";
import { join, md, own, series } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { resumeApply } from "../runs/apply/apply.ts";
import { type Effects, type Job, replied } from "../runs/job.ts";
import { loadRules, type RepoRules } from "../runs/rules.ts";
import { isTrusted, lacksOnlyAccess, noteCancellers } from "../runs/trust.ts";
import type { CommandSpec } from "./command.ts";
import { commands } from "./index.ts";
import { stoppersOf } from "../runs/pull/context.ts";
import { answerOkToTest } from "../runs/pull/outsiders.ts";
import { requireRepairable } from "../runs/pull/drift-issue.ts";
import { readPull, snapshotPull } from "../runs/pull/load.ts";

type CommandRequest = Extract<Request, { kind: "command" }>;

const mistakeSchema = z.object({ reason: textSchema, next: textSchema });

/** Decides whether a command may run at all, and hands it to its recipe. A UserError becomes its refusal. */
export async function runCommand(job: Job, request: CommandRequest): Promise<Effects> {
  const { command, ask } = request;
  if (hasBegunApplying(job.run)) return resumeApply(job);
  job.signal.throwIfAborted();
  if (request.isAtlantis && !(await acceptAtlantis(job, request))) return { run: { outcome: "ignored" } };

  if (command.name === okToTest) return answerOkToTest(job, ask);

  const spec = commands.find(({ name }) => name === command.name);
  if (!spec) {
    const mistake = mistakeSchema.parse(command);
    if (command.name === "invalid") return replied(job, refusal(job.run, mistake), "refused");
    return replied(job, { kind: "notice", text: join([mistake.reason, mistake.next], " ") }, "answered");
  }
  if (spec.needs === "store") return spec.run(job, ask, () => askForge(job, spec, request));
  if (spec.needs === "nothing") {
    if (spec.who !== "anyone") await askForge(job, spec, request);
    return spec.run(job, commands);
  }

  const pull = await readPull(job);
  const mustBePlannable = spec.needs === "plannable pull";
  if (mustBePlannable && pull.state === "closed")
    throw new UserError(md`This ${nounOf(pull)} is closed.`, { next: md`Reopen it first.` });
  const pr = await snapshotPull(job, pull);
  if (spec.who !== "anyone") {
    await requireTrust(spec, request, pr.rules);
    if (!ask.by.isBot) await noteCancellers(job, [ask.by.login]);
  }
  if (mustBePlannable) requireRepairable(pr);
  const stoppers = mustBePlannable ? stoppersOf(pr) : [];
  if (stoppers.length > 0) {
    const followUps = hasWaited(job.run) ? [syncRun(job.run.ref)] : [];
    return { ...replied(job, errorReply(md`This ${nounOf(pull)} cannot be planned`, stoppers), "failed"), followUps };
  }
  if (mustBePlannable && !pr.isManaged) {
    const next = md`Change its base, or list that branch under ${"branches"} in ${".github/leadline.yml"}.`;
    throw new UserError(md`leadline leaves PRs into ${pull.baseBranch} alone.`, { next });
  }
  return spec.run(job, pr, spec.args.parse(command), ask);
}

async function askForge(job: Job, spec: CommandSpec, request: CommandRequest): Promise<boolean> {
  if (!(await job.forge.repo(job.run.ref.repo).isInstalled())) return false;
  await requireTrust(spec, request, (await loadRules(job, (await readPull(job)).repository)).rules);
  return true;
}

async function requireTrust({ who }: CommandSpec, { command, ask }: CommandRequest, rules: RepoRules): Promise<void> {
  if (!(await isTrusted(ask.by, rules))) {
    const next = md`Ask ${trustedText(rules.config)} to comment ${`/${command.name}`}.`;
    const untrusted = md`${ask.by.login} is not trusted to run commands here`;
    if (!lacksOnlyAccess(ask.by, rules)) throw new UserError(md`${untrusted}.`, { next });
    const lack = noAccess(rules.ownership);
    throw new UserError(md`${untrusted}: ${lack.reason}`, { next: md`${lack.next} ${next}` });
  }
  if (ask.by.isBot && who !== "trusted") {
    const forApps = commands.filter((spec) => spec.who === "trusted").map(({ name }) => own(name));
    throw new UserError(md`An App may only ${series(forApps)}.`, {
      next: md`A person must comment ${`/${command.name}`}.`,
    });
  }
}

/** Atlantis may still be serving this repository, so its words get no reaction until the config claims them. */
async function acceptAtlantis(job: Job, { ask }: CommandRequest): Promise<boolean> {
  const { ref } = job.run;
  const { rules } = await loadRules(job, await job.forge.repo(ref.repo).info());
  if (!rules.config.atlantis_commands) return false;
  await job.commit({ messages: [{ ref, op: "react", commentId: ask.commentId }] });
  return true;
}
