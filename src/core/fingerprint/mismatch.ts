import { md, type Text } from "../text/text.ts";
import type { AttributePrints } from "./attributes.ts";
import type { ChangePrint, Fingerprint } from "./fingerprint.ts";
import { attributeList, differingKeys, fateOf, inputDifferences } from "./wording.ts";

/** Why two plans have different ids, one sentence for each resource, output, provider or module. */
export function explainMismatch(before: Fingerprint, after: Fingerprint): Text[] {
  if (before.id === after.id) return [];
  const areInvocationsSame = before.invocations.toSorted().join() === after.invocations.toSorted().join();
  return [
    ...changeDifferences(before.changes, after.changes),
    ...outputDifferences(before, after),
    ...(areInvocationsSame ? [] : [md`The actions that the plan invokes changed.`]),
    ...inputDifferences(before, after),
    ...(before.replace?.join() === after.replace?.join() ? [] : [md`The ${"--replace"} options changed.`]),
  ];
}

function changeDifferences(before: ChangePrint[], after: ChangePrint[]): Text[] {
  // Deposed objects share their address with the current one and with each other.
  const byObject = (changes: ChangePrint[]): Map<string, ChangePrint> =>
    new Map(changes.map((change) => [change.isDeposed ? `${change.key} ${change.identity}` : change.key, change]));
  const [olds, news] = [byObject(before), byObject(after)];
  const gone = [...olds].filter(([key]) => !news.has(key));
  return [
    ...[...news].flatMap(([key, now]) => changeDifference(olds.get(key), now) ?? []),
    ...gone.map(([, old]) => md`${old.address} would no longer be ${fateOf(old)}.`),
  ];
}

function changeDifference(old: ChangePrint | undefined, now: ChangePrint): Text | undefined {
  const { address } = now;
  if (!old) return md`${address} would now be ${fateOf(now)}.`;
  if (fateOf(old).plain !== fateOf(now).plain || old.action !== now.action || old.replacement !== now.replacement) {
    return md`${address} would now be ${fateOf(now)}, not ${fateOf(old)}.`;
  }
  if (old.identity !== now.identity) return md`${address} now stands for another object.`;
  if (old.movedFrom !== now.movedFrom) return md`The move of ${address} changed.`;
  if (old.importedAs !== now.importedAs) return md`The import of ${address} changed.`;
  const paths = differingPaths(old, now);
  if (paths.length > 0) return md`${address} differs in ${attributeList(paths)}.`;
  if (old.provisioners !== now.provisioners) return md`The provisioners of ${address} changed.`;
  if (old.replacePaths.join() !== now.replacePaths.join()) return md`${address} would be replaced for another reason.`;
  return undefined;
}

function outputDifferences(before: Fingerprint, after: Fingerprint): Text[] {
  const changed = ({ outputs }: Fingerprint): Map<string, Fingerprint["outputs"][number]> =>
    new Map(outputs.filter(({ action }) => action !== "no-op").map((output) => [output.name, output]));
  const [olds, news] = [changed(before), changed(after)];
  return [...new Set([...olds.keys(), ...news.keys()])].flatMap((name) => {
    const [old, now] = [olds.get(name), news.get(name)];
    const isSame = old && now && old.action === now.action && differingPaths(old, now).length === 0;
    return isSame ? [] : [md`Output ${name} differs.`];
  });
}

function differingPaths(old: AttributePrints, now: AttributePrints): string[] {
  const inNewValues = differingKeys(old.after, now.after).filter((path) => path in old.before || path in now.before);
  return [...differingKeys(old.before, now.before), ...inNewValues];
}
