import type { Condition } from "../../plan/access/grant.ts";
import { maskPath } from "../../plan/mask.ts";
import { type Action, type Counts, counts, hasChanges, type Plan, writes } from "../../plan/plan.ts";
import { type StateMove, stateMove } from "../../plan/state-move.ts";
import type { Path } from "../../plan/value.ts";
import { counted, empty, join, md, own, type Text } from "../../text/text.ts";
import { access } from "./families/access.ts";
import { accessRisks } from "./families/access-risks.ts";
import { acls } from "./families/acls.ts";
import { admission } from "./families/admission.ts";
import { backend } from "./families/backend.ts";
import { buckets } from "./families/buckets.ts";
import { destruction } from "./families/destruction.ts";
import { disruptions } from "./families/disruptions.ts";
import { dns } from "./families/dns.ts";
import { drift } from "./families/drift.ts";
import { otherChanges } from "./families/others.ts";
import { pools } from "./families/pools.ts";
import { programs } from "./families/programs.ts";
import { protections } from "./families/protections.ts";
import { state } from "./families/state.ts";
import { versions } from "./families/versions.ts";
import { warnings } from "./families/warnings.ts";
import type { Family, Section } from "./family.ts";
import { type Finding, mostDangerousFirst } from "./finding.ts";
import { type DiffEntry, fullDiff } from "./full-diff.ts";
import { names } from "./phrases.ts";
import { shownGrant } from "./shown-grant.ts";
import type { ShownPool } from "./shown-pool.ts";
import { type PlanView, type SummaryContext, viewOf } from "./view.ts";

/** Sections appear in this order, before the changes that no family tells and those of the state alone. */
const families: Family[] = [
  destruction,
  protections,
  disruptions,
  pools,
  accessRisks,
  access,
  acls,
  dns,
  buckets,
  admission,
  programs,
  versions,
  backend,
  drift,
  warnings,
];

/** All that is said of a plan. It is masked and survives JSON, so it can be stored and rendered again. */
export type Summary = {
  counts: Counts;
  hasChanges: boolean;
  projects: string[];
  replaced: Record<string, Path[]>;
  iam: { added: GrantSummary[]; removed: GrantSummary[] };
  pools: PoolSummary[];
  /** What `/apply-pool` takes for each changed pool: its name, or `cluster/name` where two share one. */
  poolNames: string[];
  findings: Finding[];
  /** Set exactly when there is a `backend-changed` finding. */
  stateMove?: StateMove;
  /** The paragraph under the heading. */
  overview: Text;
  sections: Section[];
  diff: DiffEntry[];
};

/** `resource` is what the role is on, and `address` what gives or takes it. */
export type GrantSummary = {
  resource: string;
  role: string;
  member: string;
  condition: Condition | null;
  address: string;
};

type PoolSummary = {
  address: string;
  action: Action;
  name: string;
  minNodes: number | null;
  maxNodes: number | null;
};

export function summarize(plan: Plan, context: SummaryContext = {}): Summary {
  const view = viewOf(plan, context);
  const accounts = families.map((family) => family(view));
  accounts.push({ sections: otherChanges(view, new Set(accounts.flatMap(({ covers = [] }) => covers))) }, state(view));
  const grants = (kind: "added" | "removed"): GrantSummary[] =>
    view.access.flatMap((change) => change[kind].map((grant) => shownGrant(view, change.target, grant).summary));
  const changedPools = view.pools.filter(({ action }) => action !== "no-op" && action !== "forget");
  return {
    counts: counts(plan),
    hasChanges: hasChanges(plan),
    projects: view.touched.projects.map(view.mask),
    replaced: replaced(view),
    iam: { added: grants("added"), removed: grants("removed") },
    pools: changedPools.map(({ raw, action, label, after }) => ({
      address: view.address(raw),
      action,
      name: label,
      minNodes: after ? (after.minNodes ?? null) : 0,
      maxNodes: after ? (after.maxNodes ?? null) : 0,
    })),
    poolNames: poolNames(changedPools),
    findings: mostDangerousFirst(accounts.flatMap(({ findings = [] }) => findings)),
    stateMove: stateMove(context.statePlaces, plan),
    overview: join([whereabouts(view), ...accounts.flatMap(({ remarks = [] }) => remarks)], " "),
    sections: accounts.flatMap(({ sections = [] }) => sections),
    diff: fullDiff(view),
  };
}

function poolNames(changed: ShownPool[]): string[] {
  return [...Map.groupBy(changed, ({ label }) => label)].flatMap(([label, sharers]) => {
    const clusters = new Set(sharers.map(({ cluster }) => cluster));
    return [...clusters].map((cluster) => (clusters.size === 1 || !cluster ? label : `${cluster}/${label}`));
  });
}

function whereabouts({ plan, touched: { projects, unplaced }, mask }: PlanView): Text {
  if (!hasChanges(plan)) return md`There is nothing to apply.`;
  if (!plan.changes.some(writes) && plan.invocations.length === 0) {
    return md`Only the state changes, which still needs an apply.`;
  }
  if (projects.length === 0) return empty;
  const where = md`${own(projects.length === 1 ? "project" : "projects")} ${names(projects.map(mask))}`;
  if (unplaced.length === 0) return md`All changes are in ${where}.`;
  return md`Changes are in ${where}, apart from ${counted(unplaced.length, "resource")} for which the plan names no project.`;
}

function replaced(view: PlanView): Summary["replaced"] {
  const found = new Map<string, Path[]>();
  for (const change of view.plan.changes.filter(({ action }) => action === "replace")) {
    // Masking can make two addresses alike, and neither may be lost.
    const address = view.address(change);
    const key = found.has(address) ? `${address} (${found.size + 1})` : address;
    found.set(
      key,
      change.replacePaths.map((path) => maskPath(path, change, view.maskWithin(change))),
    );
  }
  return Object.fromEntries(found);
}
