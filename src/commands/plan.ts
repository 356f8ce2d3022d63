import { type PlanOptions, planOptionsSchema, readPlanOptions } from "../core/command-syntax/addresses.ts";
import { linksOf } from "../core/approval/timeline.ts";
import type { Ask, RootSelector } from "../core/model/command.ts";
import { type RootRecord, shortSha, withRoot } from "../core/record/record.ts";
import { describe, withMergedEntries } from "../core/record/reconcile.ts";
import { withReplacing } from "../core/record/replacing.ts";
import { unplannableText } from "../core/report/unplannable-notice.ts";
import { paragraphs } from "../core/text/blocks.ts";
import { empty, md, series } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { combine, type Effects, type Job, replied } from "../runs/job.ts";
import { planRoots } from "../runs/plan/plan-roots.ts";
import { isPushedByTrusted, wasThereWhenAsked } from "../runs/pull/pushes.ts";
import { settle } from "../runs/pull/settle.ts";
import { namedRoots } from "../runs/pull/named-roots.ts";
import type { CommandSpec } from "./command.ts";
import { changeOf, type PullContext } from "../runs/pull/context.ts";

export const plan: CommandSpec<PlanOptions> = {
  name: "plan",
  usage: "/plan [ROOT…] [--replace ADDRESS] [--reset]",
  does: "Plans every affected root, or those named. `--replace` recreates a resource, and `--reset` takes that back",
  parse: readPlanOptions,
  args: planOptionsSchema,
  who: "trusted",
  effect: "plans",
  isAudited: false,
  needs: "plannable pull",
  run,
};

async function run(job: Job, opened: PullContext, options: PlanOptions, ask: Ask): Promise<Effects> {
  const { pull } = opened;
  const roots =
    pull.state === "merged" ? withMergedEntries(opened.record.roots, changeOf(opened)) : opened.record.roots;
  const pr = { ...opened, record: { ...opened.record, roots } };
  const asked = rootsToPlan(pr, options.roots).filter(({ unplannable }) => !unplannable);
  const entries = withOptions(asked, options, ask);
  if (entries.length === 0) return nothingToPlan(job, pr);

  if (pull.state === "open" && !(await wasThereWhenAsked(job, pr, ask)) && !(await isPushedByTrusted(job, pr))) {
    const next = md`Read it, then comment ${"/plan"} again: a plan runs the PR's code.`;
    throw new UserError(md`Commit ${shortSha(pull.head)} was pushed after this was asked.`, { next });
  }
  const added = asked.filter((entry) => !pr.record.roots.includes(entry));
  // Asking for the plan vouches for the description's links too.
  const record = {
    ...pr.record,
    roots: [...pr.record.roots, ...added],
    links: linksOf(pull).links,
    cancelledHead: undefined,
  };
  return planRoots(job, { ...pr, record: entries.reduce(withRoot, record) }, entries, "post");
}

function withOptions(
  entries: readonly RootRecord[],
  { replace = [], resets = false }: PlanOptions,
  ask: Ask,
): RootRecord[] {
  if (replace.length > 0 && entries.length !== 1) {
    const example = `/plan ${entries[0]?.root.name ?? "ROOT"} --replace ${replace[0]}`;
    throw new UserError(md`${"--replace"} is for one root.`, { next: md`Name it, as in ${example}.` });
  }
  return entries.map((entry) => withReplacing(entry, replace, resets, ask.by.login));
}

function rootsToPlan(pr: PullContext, selectors: readonly RootSelector[]): RootRecord[] {
  const { roots, head } = pr.record;
  if (selectors.length === 0) return roots.filter(({ root, isAutomatic }) => !root.isOptIn || isAutomatic);
  return namedRoots(pr, selectors).map(
    (root) =>
      roots.find((entry) => entry.root.name === root.name) ?? {
        ...describe(root, undefined, [], changeOf(pr)),
        namedAt: head,
      },
  );
}

async function nothingToPlan(job: Job, pr: PullContext): Promise<Effects> {
  const { roots, unreached, warnings } = pr.record;
  const optIn = roots.filter(({ root }) => root.isOptIn).map(({ root }) => root.name);
  const stray =
    unreached.length > 0
      ? md` No root uses ${series(unreached, { max: 5 })}: a root is a directory with a ${"backend"} block, or one that ${".github/leadline.yml"} lists.`
      : empty;
  const plain =
    optIn.length > 0
      ? md`This PR affects only opt-in roots. Name them, as in ${`/plan ${optIn.slice(0, 5).join(" ")}`}.`
      : md`This PR affects no root, so there is nothing to plan.${stray}`;
  const effects = await settle(job, pr);
  const text = unplannableText(effects.record ?? pr.record, pr.rules.config) ?? plain;
  return combine(effects, replied(job, { kind: "notice", text: paragraphs([text, ...warnings]) }, "no roots"));
}
