import type { Planned } from "../../core/model/outcome.ts";
import type { EngineRelease, Root } from "../../core/model/root.ts";
import { masker } from "../../core/plan/mask.ts";
import type { Plan } from "../../core/plan/plan.ts";
import type { StatePlaces } from "../../core/plan/state-move.ts";
import type { PlanStart } from "../../core/record/record.ts";
import { failureText } from "../../core/report/failure.ts";
import type { Summary } from "../../core/summary/schema.ts";
import { summarize } from "../../core/summary/summary.ts";
import type { SummaryContext } from "../../core/summary/view.ts";
import { withWorkloads } from "../../core/summary/workloads/workloads.ts";
import { declaredVersions } from "../../core/roots/discovery.ts";
import { paragraphs } from "../../core/text/blocks.ts";
import { join, md, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { PlanRequest } from "../../ports/runner.ts";
import { type Checkout, cloudsOf, targetOf } from "../checkout/checkout.ts";
import type { RecipeServices } from "../job.ts";
import { openPlan, type SavedPlan } from "../vault.ts";
import type { Source } from "../pull/context.ts";
import { readClusterPools } from "./cluster-pools.ts";
import { thisMoment } from "./plan-start.ts";
import { lookAtWorkloads } from "./workloads.ts";

export type MadePlan = Planned & SavedPlan & { plan: Plan; start: PlanStart };

type FailedPlan = { state: "failed"; error: Text; isOurFault?: boolean; stateLocation?: string; start: PlanStart };

export type PlanResult = MadePlan | FailedPlan;

type Options = Omit<PlanRequest, "target"> & {
  signal?: AbortSignal;
  /** The one that made the plan in `reuse`. */
  engine?: EngineRelease;
  /** More values to mask in an error, from the root's earlier plan. */
  secrets?: readonly string[];
};

/** Runs tofu. A plan that fails is a result; one that is interrupted throws the signal's reason. */
export async function makePlan(
  services: RecipeServices,
  checkout: Checkout,
  root: Root,
  { signal, secrets = [], engine: planned, ...request }: Options,
): Promise<PlanResult> {
  const start = await thisMoment(services);
  try {
    signal?.throwIfAborted();
    const target = await targetOf(services, checkout, root, { planned, signal });
    const outcome = await services.runner.plan({ ...request, target }, { signal });
    if (outcome.state === "cancelled") throw signal?.reason ?? new Error("The runner was closed.");
    if (outcome.state === "planned") {
      const { kind, version } = target.engine;
      const saved = { ...outcome, secrets: outcome.exposedTokens, engine: { kind, version } };
      return { ...saved, plan: openPlan(services, saved), start };
    }
    const mask = masker([...secrets, ...services.secrets]);
    return {
      state: "failed",
      error: withFetchHint(failureText(outcome.failure, mask)),
      isOurFault: outcome.failure.kind === "internal",
      stateLocation: outcome.stateLocation,
      start,
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { state: "failed", error: join([error.reason, error.next], " "), start };
  }
}

function withFetchHint(error: Text): Text {
  if (!/too many levels of\s+symbolic\s+links/.test(error.plain)) return error;
  const hint = md`If that path is in Git LFS or a submodule, leadline did not foresee that this root reads it, and did not fetch it. Put it under the root's ${"watch"}.`;
  return paragraphs([error, hint]);
}

export async function summaryOf(
  services: RecipeServices,
  source: Source,
  root: Root,
  plan: Plan,
  statePlaces?: StatePlaces,
  { last, ...history }: Pick<SummaryContext, "marks" | "isRepair"> & { last?: Summary | undefined } = {},
): Promise<Summary> {
  const clouds = await cloudsOf(services, source.rules, root);
  const [workloads, clusters, ...summarizers] = await Promise.all([
    lookAtWorkloads(services, source.rules, root, plan),
    readClusterPools(clouds, plan),
    ...clouds.map((cloud) => cloud.summarizer(plan, cloud.readAs)),
  ]);
  const isNew = !source.before.roots.some(({ name }) => name === root.name);
  const transformed = new Set(source.after.facts.get(root.name)?.transformed.flat());
  const summary = summarize(
    summarizers,
    { ...plan, transformed },
    {
      statePlaces,
      ...history,
      versions: {
        before: isNew ? undefined : declaredVersions(source.before, root),
        after: declaredVersions(source.after, root),
      },
    },
  );
  return withWorkloads(clusters.length > 0 ? { ...summary, clusters } : summary, plan, workloads, last);
}
