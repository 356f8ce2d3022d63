import { posix } from "node:path";
import type { Diagnostic } from "../../core/model/outcome.ts";

/** Gathers what one command warns of. */
export type WarningLog = { add: (warning: Diagnostic) => void; all(): Diagnostic[] };

/** tofu says these of how leadline runs it: with `-target` for a stage, and with providers from a mirror or the cache. */
const ownTitles = [
  "Resource targeting is in effect",
  "Applied changes may be incomplete",
  "Incomplete lock file information for providers",
];

const maxWarnings = 2000;
/** One deprecation in thousands of instances must not crowd out what comes after it. */
const maxOfOneTitle = 500;
const maxCharacters = 2_000_000;

/** Warnings are kept whole or only counted, since a secret that was cut could no longer be masked. */
export function openWarningLog(): WarningLog {
  const kept: Diagnostic[] = [];
  const countByTitle = new Map<string, number>();
  let characters = 0;
  let leftOut = 0;
  return {
    add(warning) {
      if (isOwn(warning)) return;
      const size = JSON.stringify(warning).length;
      const count = countByTitle.get(warning.summary) ?? 0;
      if (kept.length >= maxWarnings || count >= maxOfOneTitle || characters + size > maxCharacters) {
        leftOut++;
        return;
      }
      kept.push(warning);
      countByTitle.set(warning.summary, count + 1);
      characters += size;
    },
    all: () => [...kept, ...(leftOut > 0 ? [{ summary: "Too many warnings", detail: `${leftOut} left out.` }] : [])],
  };
}

/** init and plan both read the configuration, and what both say of it happened once. */
export function mergeWarnings(ofInit: readonly Diagnostic[], ofPlan: readonly Diagnostic[]): Diagnostic[] {
  const repeated = new Set(ofPlan.map((warning) => JSON.stringify(warning)));
  return [...ofInit.filter((warning) => !repeated.has(JSON.stringify(warning))), ...ofPlan];
}

function isOwn({ summary, file }: Diagnostic): boolean {
  if (file === undefined) return ownTitles.includes(summary);
  return /^leadline-stage(_override)?\.tf\.json$/.test(posix.basename(file));
}
