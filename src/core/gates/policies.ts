import type { RootRecord } from "../record/record.ts";
import { empty, md, prose, series, type Text } from "../text/text.ts";
import type { GateFacts, Verdict } from "./gate.ts";

const maxMessageLength = 300;

export function policies({ config, roots }: GateFacts): Verdict[] {
  const checked = roots.filter(({ plan }) => plan?.hasChanges && plan.policies);
  if (config.policies.length === 0 || checked.length === 0) return [];
  const verdicts = checked.flatMap((entry) => judge(entry, roots.length > 1 ? md` in ${entry.root.name}` : empty));
  return verdicts.length > 0 ? verdicts : [{ state: "met", note: md`The policies pass` }];
}

function judge({ plan }: RootRecord, scope: Text): Verdict[] {
  const result = plan?.policies;
  if (!result) return [];
  if (result.state === "failed") {
    const reason = md`The policies could not be checked${scope}: ${result.reason}`;
    const next = result.isOurFault
      ? md`An apply checks them again.`
      : md`Mend them on the default branch, then try again.`;
    return [{ state: "unknown", reason, next }];
  }
  const verdicts: Verdict[] = [];
  if (result.deny.length > 0) {
    const next = md`Change the code, or the policy on the default branch.`;
    verdicts.push({ state: "unmet", reason: md`A policy denies this${scope}: ${messages(result.deny)}.`, next });
  }
  if (result.warn.length > 0) {
    verdicts.push({ state: "warning", note: md`A policy warns${scope}: ${messages(result.warn)}` });
  }
  return verdicts;
}

function messages(texts: readonly string[]): Text {
  return series(
    texts.map((text) => prose(text.slice(0, maxMessageLength).replace(/\.$/, ""))),
    { max: 5 },
  );
}
