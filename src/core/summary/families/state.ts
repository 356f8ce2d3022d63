import { type Change, type OutputChange, writes } from "../../plan/plan.ts";
import { clip } from "../../text/clip.ts";
import { code, empty, md, own, type Text } from "../../text/text.ts";
import { listed, type SummaryPart } from "../family.ts";
import { finding } from "../finding.ts";
import { changePhrases, phrase } from "../phrases.ts";
import { isPool, type PlanView } from "../view.ts";

/** Moves, imports, forgets and outputs: they touch only the state, and still need an apply. */
export function state(view: PlanView): SummaryPart {
  const { changes, outputs, isPartial } = view.plan;
  const moves = changes.filter(({ previousAddress, action }) => previousAddress && action === "no-op");
  const forgets = changes
    .filter(({ action }) => action === "forget")
    .map((change) =>
      finding(
        "forgotten",
        view.address(change),
        md`forgets ${clip(view.address(change))}, which stays as it is, unmanaged`,
      ),
    );
  const imports = changes.filter(({ importing }) => importing).map((change) => importText(view, change));
  // Beside real changes, moves are a footnote. Alone, they are the plan.
  const isFootnote = changes.some(writes);
  const moveLines = isFootnote
    ? []
    : moves.map(
        (change) =>
          md`moves ${clip(view.address({ address: change.previousAddress ?? "" }))} to ${clip(view.address(change))}`,
      );
  const partial = finding(
    "plan-partial",
    "",
    md`**This plan is partial:** targets or deferred changes leave more for a later one.`,
  );
  return {
    remarks: isFootnote && moves.length > 0 ? [movesRemark(view, moves)] : [],
    sections: [
      ...listed("State", [...forgets.map(({ message }) => message), ...imports, ...moveLines]),
      ...listed(
        "Outputs",
        outputs.filter(({ action }) => action !== "no-op").map((output) => outputText(view, output)),
      ),
    ],
    findings: isPartial ? [...forgets, partial] : forgets,
  };
}

function movesRemark(view: PlanView, moves: Change[]): Text {
  const noun = moves.every((change) => isPool(view, change)) ? "node pool" : "resource";
  const count = ["One", "Two", "Three", "Four", "Five"][moves.length - 1] ?? moves.length;
  return own(moves.length === 1 ? `One ${noun} only moves in state.` : `${count} ${noun}s only move in state.`);
}

function importText(view: PlanView, change: Change): Text {
  const id = change.importing?.id;
  return md`imports ${clip(view.address(change))}${id ? md` from ${clip(view.maskWithin(change)(id))}` : empty}`;
}

function outputText({ mask, compare }: PlanView, output: OutputChange): Text {
  const name = code(clip(output.name));
  if (output.action === "delete") return md`${name} is removed`;
  const attributes = compare(output, mask);
  const isWhole =
    attributes.length > 0 &&
    attributes.every(({ path, part }) => path.length === 0 && (output.action !== "create" || !part));
  if (output.action === "create")
    return isWhole ? md`${name} is added: ${clip(attributes[0]?.after ?? "", 80)}` : md`${name} is added`;
  return isWhole ? phrase(name, attributes) : md`${name}: ${changePhrases(attributes)}`;
}
