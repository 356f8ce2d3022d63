import { clip } from "../text/clip.ts";
import { empty, md, type Text } from "../text/text.ts";
import { isUnknownIn } from "./attributes.ts";
import { isOutputCovered, whyUncovered } from "./coverage.ts";
import type { ChangePrint, Fingerprint } from "./fingerprint.ts";
import { isGuarded, isHarmless } from "./harmless.ts";
import { byProvider, type ChangeScope, type Scope } from "./scope.ts";
import { attributeList, fateOf, inputDifferences } from "./wording.ts";

export type ScopedPlan = { fingerprint: Fingerprint; scope: Scope };

/** Each is a sentence. A follow-up is covered if there are no `objections`, and then differs in the `tweaks`. */
export type Comparison = { objections: Text[]; tweaks: Text[] };

type Scoped = { change: ChangePrint; scope: ChangeScope | undefined };

const writing = ["create", "update", "replace", "delete"];

/** How one value stands beside the approved one. */
type Standing = "same" | "tweaked" | "unknown" | "sensitive" | "guarded";

/**
 * What `/approve follow-ups` of one plan makes of a later one, after the changes that the PR has `made`. What cannot
 * be shown to be harmless is an objection.
 */
export function compareFollowUp(approved: ScopedPlan, later: ScopedPlan, made: readonly { key: string }[]): Comparison {
  const approvals = Map.groupBy(approved.fingerprint.changes, ({ key }) => key);
  const { changes } = later.fingerprint;
  const kept = new Set([...changes, ...made].map(({ key }) => key));
  const each = [
    ...changes.map((change) => compareChange(approvals.get(change.key) ?? [], change, approved.scope, later.scope)),
    ...approved.fingerprint.changes
      .filter(({ key, action, isDeposed }) => !kept.has(key) && !isDeposed && writing.includes(action))
      .map(leftOut),
  ];
  return {
    objections: [
      ...rootObjections(approved, later),
      ...each.flatMap(({ objections }) => objections),
      ...newOutputs(approved.fingerprint, later.fingerprint),
      ...newAlerts(approved.scope, later.scope),
    ],
    tweaks: [...each.flatMap(({ tweaks }) => tweaks), ...otherOutputs(approved.fingerprint, later.fingerprint)],
  };
}

/** The rest may have been approved only for the sake of a revoked grant or a new rule. */
function leftOut(change: ChangePrint): Comparison {
  const told = [md`${clip(change.address)} is no longer ${fateOf(change)}.`];
  return isGuarded(change) ? { objections: told, tweaks: [] } : { objections: [], tweaks: told };
}

function rootObjections({ fingerprint, scope: then }: ScopedPlan, later: ScopedPlan): Text[] {
  const now = later.scope;
  return [
    now.bar ?? then.bar,
    ...inputDifferences(fingerprint, later.fingerprint),
    then.moduleSources === now.moduleSources ? undefined : md`A module, or its source, has changed.`,
    then.providerSettings === now.providerSettings
      ? undefined
      : md`A provider's settings, or the backend's, have changed.`,
    then.dataSources === now.dataSources ? undefined : md`The data sources, or an archive, have changed.`,
    then.stateLocation === now.stateLocation ? undefined : md`The state is kept elsewhere.`,
    then.engine === now.engine ? undefined : md`The engine, or its version, has changed.`,
  ].filter((objection) => objection !== undefined);
}

/** An output's value changes nothing until another root reads it, and that root's plan is judged for itself. */
function newOutputs(approved: Fingerprint, later: Fingerprint): Text[] {
  const actions = new Map(approved.outputs.map(({ name, action }) => [name, action]));
  const isApproved = (name: string, isDeleted: boolean): boolean =>
    (actions.get(name) ?? "no-op") !== "no-op" && (actions.get(name) === "delete") === isDeleted;
  return later.outputs
    .filter(({ name, action }) => action !== "no-op" && !isApproved(name, action === "delete"))
    .map(({ name }) => md`Output ${clip(name)} would not change as approved.`);
}

function otherOutputs(approved: Fingerprint, later: Fingerprint): Text[] {
  const outputs = new Map(approved.outputs.map((output) => [output.name, output]));
  return later.outputs
    .filter((output) => !isOutputCovered(outputs.get(output.name), output))
    .map(({ name }) => md`Output ${clip(name)} has another value.`);
}

function newAlerts(approved: Scope, later: Scope): Text[] {
  const known = new Set(approved.alerts.map(({ key }) => key));
  return later.alerts
    .filter(({ key }) => !known.has(key))
    .map(({ id, address }) => md`There is a new ${id} warning${address ? md` on ${clip(address)}` : empty}.`);
}

function compareChange(approvals: readonly ChangePrint[], change: ChangePrint, then: Scope, now: Scope): Comparison {
  const approval = approvals.find(({ isDeposed }) => !isDeposed);
  const [old, fresh] = [
    { change: approval ?? change, scope: then.changes[change.key] },
    { change, scope: now.changes[change.key] },
  ];
  const objection = whyNotItsAction(approvals, old, fresh);
  if (objection) return { objections: [objection], tweaks: [] };
  if (!["create", "update", "replace", "read"].includes(change.action)) return { objections: [], tweaks: [] };

  const address = clip(change.address);
  const paths = Map.groupBy(pathsAtStake(old.change, change), (path) => standingOf(path, old, fresh, now.values));
  const told = (standing: Standing, say: (list: Text) => Text): Text[] =>
    paths.has(standing) ? [say(attributeList(paths.get(standing) ?? []))] : [];
  const isHalfMade = fresh.scope?.isHalfMade && !old.change.isTainted;
  return {
    objections: [
      ...told("guarded", (list) => md`${address} differs in ${list}, which no follow-up may change.`),
      ...told("sensitive", (list) => md`${address} differs in ${list}, where it is sensitive.`),
      ...told("unknown", (list) => md`${address} may differ in ${list}, where a value is unknown until apply.`),
    ],
    tweaks: [
      ...(isHalfMade ? [md`${address} is made again, since a failed apply left it tainted.`] : []),
      ...told("tweaked", (list) => md`${address} differs in ${list}.`),
    ],
  };
}

/** Holds it to the rules of a partial apply, but for its values, and for an object that the approved plan made. */
function whyNotItsAction(approvals: readonly ChangePrint[], old: Scoped, { change, scope }: Scoped): Text | undefined {
  // A read that is put off runs with the rights of the apply, and can call a function or post a request.
  if (change.action === "read" && approvals.length === 0)
    return md`${change.address} would be ${fateOf(change)}, but that was not approved.`;
  const isDone = !change.isDeposed && (scope?.turns ?? 0) > (old.scope?.turns ?? 0);
  const wasToBeMade = old.change.action === "create" || old.change.action === "replace";
  const isFinishing = wasToBeMade && (isDone ? change.action === "update" : scope?.isHalfMade === true);
  // A new object can have the id of the one that it replaced.
  if (isDone && !isFinishing)
    return md`${change.address} would be ${fateOf(change)}, though its approved change is done.`;
  if (approvals.length > 0 && !change.isDeposed && scope && scope.provider !== old.scope?.provider) {
    return md`${change.address} goes through another provider.`;
  }
  const { action, replacement, isTainted } = old.change;
  const asApproved = isFinishing ? { action, replacement, isTainted, identity: undefined } : {};
  const bare = (print: ChangePrint): ChangePrint => ({ ...print, before: {}, after: {} });
  return whyUncovered(approvals.map(bare), bare({ ...change, ...asApproved }));
}

/** What it writes, and what the approved change would have written and it may now leave out. */
function pathsAtStake(approval: ChangePrint, change: ChangePrint): string[] {
  const isAlike = (approval.action === "update") === (change.action === "update");
  return Object.keys({ ...change.before, ...(isAlike && approval.before) });
}

function standingOf(path: string, old: Scoped, fresh: Scoped, values: Scope["values"]): Standing {
  const [then, now] = [old.change, fresh.change];
  const [origin, originNow] = [old.scope?.origins[path], fresh.scope?.origins[path]];
  const wasWritten = then.action !== "update" || Object.hasOwn(then.before, path);
  const isAllowed = isHarmless(now, path, fresh.scope?.isOfCloud ?? false);

  if (now.after[path] === null) {
    if (originNow !== undefined && originNow === origin) return "same";
    // A provider works some attributes out anew at each update.
    if (originNow === byProvider && now.action === "update" && (then.action !== "update" || !wasWritten)) return "same";
    if (originNow !== byProvider && (!isAllowed || then.after[path] !== null)) return "unknown";
    if (originNow !== byProvider) return isSecretAt(path, [old, fresh]) ? "sensitive" : "same";
  } else if (then.after[path] === null) {
    if (origin === byProvider && now.action === "update" && !Object.hasOwn(now.before, path)) return "same";
    if (origin !== undefined && now.after[path] !== undefined && values[origin] === now.after[path]) return "same";
  } else if (now.after[path] === undefined && isUnknownIn(now, path)) {
    // The unknown value that holds it is judged in its place.
    return "same";
  } else if (wasWritten && then.after[path] === now.after[path]) return "same";

  if (!isAllowed) return isUnknownIn(then, path) && origin === undefined ? "unknown" : "guarded";
  return isSecretAt(path, [old, fresh]) ? "sensitive" : "tweaked";
}

function isSecretAt(path: string, changes: readonly Scoped[]): boolean {
  const top = /^\.([\w-]+)/.exec(path)?.[1] ?? "";
  return changes.some(({ scope }) => scope?.sensitive.includes(top) ?? true);
}
