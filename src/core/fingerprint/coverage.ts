import { md, type Text } from "../text/text.ts";
import { type AttributePrints, isUnknownIn } from "./attributes.ts";
import type { ChangePrint, Fingerprint, OutputPrint } from "./fingerprint.ts";
import { attributeList, fateOf, inputDifferences } from "./wording.ts";

/** What a plan made after a partial apply would do beyond the approved one. Nothing means that the approval holds. */
export function uncovered(approved: Fingerprint, later: Fingerprint): Text[] {
  const approvals = Map.groupBy(approved.changes, ({ key }) => key);
  const outputs = new Map(approved.outputs.map((output) => [output.name, output]));
  const areInvocationsApproved = later.invocations.every((invocation) => approved.invocations.includes(invocation));
  return [
    ...later.changes.flatMap((change) => whyUncovered(approvals.get(change.key) ?? [], change) ?? []),
    ...later.outputs
      .filter((output) => !isOutputCovered(outputs.get(output.name), output))
      .map(({ name }) => md`Output ${name} would not change as approved.`),
    ...(areInvocationsApproved ? [] : [md`The plan invokes an action that was not approved.`]),
    ...inputDifferences(approved, later),
  ];
}

/** `approvals` are the approved changes at this address: one, and one more for each deposed object. */
export function whyUncovered(approvals: readonly ChangePrint[], change: ChangePrint): Text | undefined {
  const { address } = change;
  const current = approvals.find(({ isDeposed }) => !isDeposed);
  // A read changes nothing, and what it feeds is judged where that is written. Only `external` runs a program.
  if (change.action === "read" && !current && change.type !== "external") return undefined;

  const fitting = approvals.filter((approval) => isPartOf(approval, change));
  if (fitting.length === 0) {
    const approvedFate = current ? md`it was approved to be ${fateOf(current)}` : md`that was not approved`;
    return md`${address} would be ${fateOf(change)}, but ${approvedFate}.`;
  }
  const approval = fitting.find(({ identity }) => change.identity === undefined || identity === change.identity);
  if (!approval) return md`${address} stands for another object than when it was approved.`;
  if (change.movedFrom && change.movedFrom !== approval.movedFrom) return md`This move of ${address} was not approved.`;
  if (change.importedAs && change.importedAs !== approval.importedAs) {
    return md`This import of ${address} was not approved.`;
  }
  if (change.provisioners && change.provisioners !== approval.provisioners) {
    return md`The provisioners of ${address} are not the approved ones.`;
  }
  const paths = unapprovedPaths(approval, change);
  if (paths.length > 0) return md`${address} differs from what was approved in ${attributeList(paths)}.`;
  return areGrantsCovered(approval, change)
    ? undefined
    : md`${address} would change access in a way that was not approved.`;
}

/**
 * Attributes do not tell this. An approved policy is often unknown although its grants are not, and the approved one
 * would also wipe a member who was added by hand since.
 */
function areGrantsCovered({ grants: approved }: ChangePrint, { grants, action }: ChangePrint): boolean {
  if (!approved || action === "no-op" || action === "delete") return true;
  if (!grants || grants.after.join() !== approved.after.join()) return false;
  const seen = new Set([...approved.before, ...approved.after]);
  return grants.before.every((grant) => seen.has(grant));
}

/** An apply can stop after a move or an import, and between the two halves of a replacement. */
function isPartOf(approval: ChangePrint, change: ChangePrint): boolean {
  if (change.isDeposed) {
    if (approval.isDeposed) return approval.action === change.action;
    return approval.replacement === "create-first" && change.action === "delete";
  }
  if (approval.isDeposed) return false;
  if (change.action === "no-op") return true;
  if (change.action === "create" && approval.action === "replace") return approval.replacement !== "create-first";
  // A half-created object can have the id of the one that it replaced, but nobody agreed to destroy it.
  if (change.isTainted && !approval.isTainted) return false;
  return approval.action === change.action && approval.replacement === change.replacement;
}

function unapprovedPaths(approval: AttributePrints, change: ChangePrint): string[] {
  if (change.action === "no-op" || change.action === "delete" || change.action === "forget") return [];
  // The items of a list shift when it is written part-way, so the list counts as one attribute.
  const attributeOf = (path: string): string => path.replace(/\[\d+\]$/, "");
  const differedThen = new Set(Object.keys(approval.before).map(attributeOf));
  return Object.keys({ ...approval.before, ...change.before }).filter((path) => {
    const isApproved = differedThen.has(attributeOf(path)) && approval.after[path] === change.after[path];
    return !isApproved && !isUnknownIn(approval, path);
  });
}

/** An output holds nothing but a value, so it does not matter from where it gets to the approved one. */
export function isOutputCovered(approval: OutputPrint | undefined, output: OutputPrint): boolean {
  if (output.action === "no-op") return true;
  if (!approval || (approval.action === "delete") !== (output.action === "delete")) return false;
  const paths = Object.keys({ ...approval.after, ...output.after });
  return paths.every((path) => approval.after[path] === output.after[path] || isUnknownIn(approval, path));
}
