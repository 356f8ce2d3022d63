import type { Command } from "../core/commands/command.ts";
import { helpText } from "../core/commands/help.ts";
import type { Request } from "../core/model/run.ts";
import { noAccess } from "../core/owners/access.ts";
import { errorReply, refusal } from "../core/report/reply.ts";
import { trustedText } from "../core/report/statuses.ts";
import { join, md } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { apply, hasBegun } from "../runs/apply/apply.ts";
import { type Effects, type Job, replied } from "../runs/job.ts";
import { openCase } from "../runs/pull/record.ts";
import { loadView, readPull, stoppersOf } from "../runs/pull/view.ts";
import { loadRules, type Rules } from "../runs/rules.ts";
import { isTrusted, lacksOnlyAccess } from "../runs/trust.ts";
import { cancel } from "./cancel.ts";
import { plan } from "./plan.ts";
import { unlock } from "./unlock.ts";
import { verify } from "./verify.ts";
import { waive } from "./waive.ts";

type CommandRequest = Extract<Request, { kind: "command" }>;

/** Decides whether a command may run at all, and hands it to its recipe. A UserError becomes its refusal. */
export async function runCommand(job: Job, request: CommandRequest): Promise<Effects> {
  const { command, ask } = request;
  if (hasBegun(job.run)) return apply(job);
  job.signal.throwIfAborted();

  if (request.isAtlantis && !(await acceptAtlantis(job, request))) return { run: { outcome: "ignored" } };
  if (command.name === "help") return replied(job, { kind: "notice", text: helpText() }, "answered");
  if ("next" in command) {
    if (command.name === "invalid") return replied(job, refusal(job.run, command), "refused");
    return replied(job, { kind: "notice", text: join([command.reason, command.next], " ") }, "answered");
  }

  const pull = await readPull(job);
  if (command.name === "cancel") {
    await requireTrust(request, (await loadRules(job, pull.repository)).rules);
    return cancel(job);
  }
  if (pull.state === "closed" && command.name !== "unlock") {
    throw new UserError(md`This PR is closed.`, { next: md`Reopen it first.` });
  }
  const view = await loadView(job, pull);
  await requireTrust(request, view.rules);
  if (command.name === "unlock") return unlock(job, await openCase(job, view), command, ask);

  const stoppers = stoppersOf(view);
  if (stoppers.length > 0) return replied(job, errorReply(md`This PR cannot be planned`, stoppers), "failed");
  if (!view.isManaged) {
    const next = md`Change its base, or list that branch under ${"branches"} in ${".github/leadline.yml"}.`;
    throw new UserError(md`leadline leaves PRs into ${pull.baseBranch} alone.`, { next });
  }
  const found = await openCase(job, view);
  switch (command.name) {
    case "plan":
      return plan(job, found, command.roots, ask);
    case "verify":
      return verify(job, found, command.roots);
    case "waive":
      return waive(job, found, command, ask);
    case "apply":
    case "apply-pool":
      return apply(job, { found, command, ask });
  }
}

async function requireTrust({ command, ask }: CommandRequest, rules: Rules): Promise<void> {
  if (!(await isTrusted(ask.by, rules))) {
    const next = md`Ask ${trustedText(rules.config)} to comment ${`/${command.name}`}.`;
    const untrusted = md`${ask.by.login} is not trusted to run commands here`;
    if (!lacksOnlyAccess(ask.by, rules)) throw new UserError(md`${untrusted}.`, { next });
    const lack = noAccess(rules.ownership);
    throw new UserError(md`${untrusted}: ${lack.reason}`, { next: md`${lack.next} ${next}` });
  }
  if (ask.by.isBot && !isForApps(command)) {
    throw new UserError(md`An App may only plan and verify.`, {
      next: md`A person must comment ${`/${command.name}`}.`,
    });
  }
}

function isForApps({ name }: Command): boolean {
  return name === "plan" || name === "verify";
}

/** Atlantis may still be serving this repository, so its words get no reaction until the config claims them. */
async function acceptAtlantis(job: Job, { ask }: CommandRequest): Promise<boolean> {
  const { ref } = job.run;
  const { rules } = await loadRules(job, await job.forge.repo(ref.repo).info());
  if (!rules.config.atlantis_commands) return false;
  await job.commit({ messages: [{ ref, op: "react", commentId: ask.commentId }] });
  return true;
}
