import { placed } from "../plan/warnings.ts";
import type { Summary } from "./schema.ts";

/** The public form of a summary: what `summarize --format json` prints, and policies get. */
export function summaryJson({ counts, hasChanges, projects, replaced, iam, pools, findings }: Summary): object {
  return {
    counts,
    has_changes: hasChanges,
    projects,
    replaced,
    iam,
    pools: pools.map(({ minNodes, maxNodes, ...pool }) => ({ ...pool, min_nodes: minNodes, max_nodes: maxNodes })),
    findings: findings.map(({ message, place, ...finding }) => ({
      ...finding,
      message: placed(message, [{ place }]).plain,
    })),
  };
}
