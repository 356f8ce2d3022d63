import { explainUnplannable } from "../roots/explain-unplannable.ts";
import type { Blocker, GateFacts } from "./gate.ts";

/** The PR changes no infrastructure that leadline cannot plan, unless that is waived. */
export function unplannable({ roots, config }: Pick<GateFacts, "roots" | "config">): Blocker[] {
  const subjects = roots.flatMap(({ root, paths, unplannable: cause, isWaived }) =>
    cause && !isWaived ? [{ name: root.name, cause, paths }] : [],
  );
  return explainUnplannable(subjects, config).map((words) => ({ state: "unmet", ...words }));
}
