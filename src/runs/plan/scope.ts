import { type Hash, hasher } from "../../core/fingerprint/attributes.ts";
import { type Scope, scopeOf } from "../../core/fingerprint/scope.ts";
import type { PolicyResult, RootRecord } from "../../core/record/record.ts";
import { postedPlans } from "../../core/record/succession.ts";
import type { StepsRecord } from "../../core/steps/steps.ts";
import type { Finding } from "../../core/summary/finding.ts";
import { md } from "../../core/text/text.ts";
import type { Job } from "../job.ts";
import type { Source } from "../pull/context.ts";
import type { MadePlan } from "./make-plan.ts";

type Told = { findings: readonly Finding[]; policies: PolicyResult | undefined; steps: StepsRecord | undefined };

/**
 * What `/approve follow-ups` needs to know of a plan, where it is allowed. Nothing is `told` of a verification's plan,
 * which keeps the warnings of the plan that it is the rest of.
 */
export function followUpScope(
  { keys, clouds }: Job,
  { rules, after }: Source,
  entry: RootRecord,
  { plan, stateLocation, engine }: MadePlan,
  told?: Told,
): Scope | undefined {
  if (!rules.config.approval.follow_ups) return undefined;
  const { root, applied } = entry;
  const hash = hasher(keys.planIds);
  const alerts = told ? alertsIn(told, hash) : entry.plan?.scope?.alerts;
  if (!alerts) return undefined;
  const facts = after.facts.get(root.name);
  return scopeOf({ ...plan, transformed: new Set(facts?.transformed.flat()) }, hash, {
    definitions: facts?.definitions ?? [],
    typePrefixes: clouds.map(({ typePrefix }) => typePrefix),
    alerts,
    stateLocation,
    engine: engine && `${engine.kind} ${engine.version}`,
    bar: root.driver && md`Terragrunt can run programs that no plan shows.`,
    turned: applied?.made?.flatMap(({ key, action }) => (action === "update" ? [] : key)) ?? [],
    halfMade: applied?.halfMade ?? [],
    earlier: postedPlans(entry).flatMap(({ scope }) => scope ?? []),
  });
}

function alertsIn({ findings, policies, steps }: Told, hash: Hash): Scope["alerts"] {
  const warnings = policies?.state === "checked" ? policies.warn : [];
  const unpassed = steps?.results.filter(({ state }) => state !== "passed") ?? [];
  return [
    ...findings
      .filter(({ severity }) => severity !== "note")
      .map(({ id, severity, address, message, place, detail }) => {
        return { id, address, key: hash([id, severity, address, message.plain, place, detail?.plain]) };
      }),
    ...warnings.map((warning) => ({ id: "policy", address: "", key: hash(warning) })),
    ...unpassed.map(({ name, key }) => ({ id: "step", address: name, key })),
  ];
}
