import type { StatePlace } from "../../model/outcome.ts";
import type { Mask } from "../../plan/mask.ts";
import { stateMove, type StatePlaces } from "../../plan/state-move.ts";
import { clip } from "../../text/clip.ts";
import { code, empty, md, type Text } from "../../text/text.ts";
import type { SummaryPart } from "../family.ts";
import { finding } from "../finding.ts";
import { names } from "../phrases.ts";
import type { PlanView } from "../view.ts";

/** A PR that points its root at another state. */
export function backend({ statePlaces, plan, mask }: PlanView): SummaryPart {
  const move = stateMove(statePlaces, plan);
  if (!statePlaces || !move) return {};
  const emptiness = move.isEmpty ? md`, **which is empty**` : empty;
  const message = md`${opening(statePlaces, mask)} This plan is against the state found there${emptiness}; nothing is migrated.`;
  return { findings: [finding("backend-changed", "", message)] };
}

function opening({ before, after }: StatePlaces, mask: Mask): Text {
  const place = ({ location }: StatePlace): Text =>
    location === undefined ? md`a local file` : code(clip(mask(location)));
  if (!before) {
    return md`**The backend may change:** leadline could not tell where the base branch keeps the state. It is now in ${place(after)}.`;
  }
  if (before.location !== after.location) {
    return md`**The backend changes:** the state was in ${place(before)}, and is now in ${place(after)}.`;
  }
  const all = Object.keys({ ...before.settings, ...after.settings });
  const changed = all.filter((name) => before.settings[name] !== after.settings[name]);
  return md`**The backend changes** in ${names(changed)}, which can point it at another state.`;
}
