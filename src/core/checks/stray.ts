import { textAt } from "../plan/value.ts";
import { fence, paragraphs } from "../text/blocks.ts";
import { clip } from "../text/clip.ts";
import type { CheckNote, CommonFacts, Drift } from "./check.ts";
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

type Attempted = { address: string; name?: string; wasTaken?: boolean };

/** A pool whose name was in use, and which the code no longer asks for by that name, is somebody else's. */
export function withoutGivenUp<Pool extends Attempted>(pools: Pool[], drift: Drift, nameAttribute: string): Pool[] {
  if (drift.state !== "planned") return pools;
  const isAskedFor = ({ address, name }: Pool): boolean =>
    drift.plan.changes.some((change) => change.address === address && textAt(change.after, nameAttribute) === name);
  return pools.filter((pool) => !pool.wasTaken || isAskedFor(pool));
}

/** A name that an earlier apply tried for, and did not find in use, may be in use by that very apply's pool. */
export function withOwnAttempts<Pool extends Attempted>(
  later: Pool[],
  earlier: Pool[],
  isSame: (a: Pool, b: Pool) => boolean,
): Pool[] {
  const mayBeOwn = (pool: Pool): boolean => earlier.some((other) => !other.wasTaken && isSame(pool, other));
  return later.map((pool) => (pool.wasTaken && mayBeOwn(pool) ? { ...pool, wasTaken: false } : pool));
}
