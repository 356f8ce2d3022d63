import { fence, paragraphs } from "../text/blocks.ts";
import { clip } from "../text/clip.ts";
import type { CheckNote, CommonFacts } from "./check.ts";
import type { MaskedText } from "./masked-text.ts";

/** For a pool that exists outside the state. `id` is what its provider imports it by. */
export function strayNote(pool: { label: string; address: string; id: string }, { say, mask }: MaskedText): CheckNote {
  const id = JSON.stringify(clip(mask(pool.id)));
  const text = paragraphs([
    say`Pool ${pool.label} exists, but is not in the state, so no apply can create it. Unless it is somebody else's, delete it, or adopt it by adding this to the root:`,
    fence(`import {\n  to = ${clip(mask(pool.address), 1000)}\n  id = ${id}\n}`, "hcl"),
  ]);
  return { state: "failed", text, needs: "by-hand" };
}

/** Without a fresh plan, only the apply's own error tells. */
export function wasTaken(address: string, apply: CommonFacts["apply"]): boolean {
  const diagnostics = apply?.failure?.kind === "command" ? apply.failure.diagnostics : [];
  return diagnostics.some((it) => it.address === address && /already ?exists/i.test(`${it.summary} ${it.detail}`));
}
