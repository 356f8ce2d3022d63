import {
  type Admission,
  admissionObjects,
  type AdmissionRule,
  failsClosedOnNodes,
  type Hook,
} from "../../plan/admission.ts";
import { type Change, writes } from "../../plan/plan.ts";
import { clip } from "../../text/clip.ts";
import { empty, join, md, own, series, type Text } from "../../text/text.ts";
import type { SummaryPart } from "../family.ts";
import { type Finding, finding } from "../finding.ts";
import { changePhrases, names } from "../phrases.ts";
import type { Section } from "../schema.ts";
import type { PlanView } from "../view.ts";

type Pair = { before?: Admission; after?: Admission };

const verbs = new Map([
  ["Deny", md`denies`],
  ["Warn", md`warns of`],
  ["Audit", md`audits`],
]);

/** Kubernetes admission policies, their bindings, and webhooks: what they match, and what they do then. */
export function admission(view: PlanView): SummaryPart {
  const objects = (change: Change, side: "before" | "after"): Admission[] =>
    admissionObjects(change.type, view.masked(change, side));
  const candidates = view.plan.changes.filter(
    ({ mode, type }) => mode === "managed" && /^kube(?:rnetes|ctl)_/.test(type),
  );
  const bindings = candidates
    .flatMap((change) => objects(change, "after"))
    .filter((object) => object.kind === "binding");
  const byPolicy = Map.groupBy(bindings, ({ policy }) => policy);
  const actionsOf = (policy: string): string[] => [...new Set(byPolicy.get(policy)?.flatMap(({ actions }) => actions))];

  const told = candidates
    .filter(writes)
    .map((change) => ({ change, pairs: paired(objects(change, "before"), objects(change, "after")) }));
  return {
    sections: told.flatMap(({ change, pairs }) => pairs.map((pair) => section(view, change, pair, actionsOf))),
    // Judged on the values in clear: the whole body of a `kubectl_manifest` is always sensitive.
    findings: told.flatMap(({ change }) => [...nodeRisks(view, change), ...policyChanges(view, change)]),
    covers: told.filter(({ pairs }) => pairs.length > 0).map(({ change }) => change),
  };
}

/** The objects that differ, or all of them if the difference is in something that they do not record. */
function paired(olds: Admission[], news: Admission[]): Pair[] {
  const [before, after] = [olds, news].map(
    (objects) => new Map(objects.map((object) => [`${object.kind} ${object.name}`, object])),
  );
  const keys = new Set([...(after?.keys() ?? []), ...(before?.keys() ?? [])]);
  const pairs = [...keys].map((key) => ({ before: before?.get(key), after: after?.get(key) }));
  const different = pairs.filter((pair) => JSON.stringify(pair.before) !== JSON.stringify(pair.after));
  return different.length > 0 ? different : pairs.slice(0, 1);
}

function section(
  view: PlanView,
  change: Change,
  { before, after }: Pair,
  actionsOf: (policy: string) => string[],
): Section {
  const object = after ?? before;
  const kind =
    object?.kind === "policy" || object?.kind === "binding" ? `admission ${object.kind}` : (object?.kind ?? "");
  const name = clip(object?.name ?? "");
  const title = before
    ? md`**The ${own(kind)} ${name} ${after ? md`changes` : md`is removed`}**`
    : md`**New ${own(kind)} ${name}**`;
  const facts = !object
    ? []
    : object.kind === "binding"
      ? [md`${deeds(object.actions)} what fails policy ${clip(object.policy)}`]
      : hookFacts(object, actionsOf);
  return {
    title,
    items: before && after ? [changePhrases(view.attributes(change)), ...facts] : facts,
  };
}

function hookFacts(hook: Hook, actionsOf: (policy: string) => string[]): Text[] {
  const narrowed = hook.isNarrowed ? md`, narrowed by selectors or conditions` : empty;
  const matches =
    hook.rules.length > 0
      ? md`matches ${join(hook.rules.slice(0, 8).map(ruleText), "; ")}${hook.rules.length > 8 ? md`; and more` : empty}${narrowed}`
      : md`matches nothing that the plan shows`;
  const trouble = hook.kind === "policy" ? md`a rule cannot be evaluated` : md`it does not answer`;
  const failure = md`if ${trouble}, the request ${hook.failurePolicy === "Ignore" ? md`passes` : md`fails`} (${clip(`failurePolicy: ${hook.failurePolicy}`)})`;
  if (hook.kind !== "policy") return [matches, failure];
  const actions = actionsOf(hook.name);
  const effect =
    actions.length > 0
      ? md`${deeds(actions)} what fails it`
      : md`denies or warns only through a binding, and this root has none for it`;
  return [matches, ...hook.validations.map((rule) => md`checks ${clip(rule)}`), effect, failure];
}

function ruleText({ operations, groups, resources }: AdmissionRule): Text {
  const named = groups.filter((group) => group !== "");
  return md`${names(operations)} of ${names(resources)}${named.length > 0 ? md` in ${names(named)}` : empty}`;
}

function deeds(actions: string[]): Text {
  return series(
    actions.map((action) => verbs.get(action) ?? clip(action)),
    { max: 3 },
  );
}

function policyChanges(view: PlanView, change: Change): Finding[] {
  const shown = (text: string): string => clip(view.maskWithin(change)(text));
  const pairs = paired(admissionObjects(change.type, change.before), admissionObjects(change.type, change.after));
  return pairs.flatMap(({ before, after }) => {
    if (!before || !after || before.kind === "binding" || after.kind === "binding") return [];
    if (before.failurePolicy === after.failurePolicy) return [];
    const effect = after.failurePolicy === "Ignore" ? md`pass unchecked` : md`are refused`;
    const message = md`The ${"failurePolicy"} of ${shown(after.name)} goes from ${shown(before.failurePolicy)} to ${shown(after.failurePolicy)}: when it fails, requests ${effect}.`;
    return [finding("failure-policy-changed", view.address(change), message)];
  });
}

function nodeRisks(view: PlanView, change: Change): Finding[] {
  return admissionObjects(change.type, change.after)
    .filter(failsClosedOnNodes)
    .map(({ name }) => {
      const hook = clip(view.maskWithin(change)(name));
      const message = md`**Webhook ${hook} fails closed and matches Nodes.** While it is down no node can join, not even one that would host it.`;
      return finding("webhook-blocks-nodes", view.address(change), message);
    });
}
