import { targetNames, withoutApi } from "./access/target.ts";
import { configuredResources } from "../../../core/plan/configuration.ts";
import { type Change, configAddress, type Plan, writes } from "../../../core/plan/plan.ts";
import { at, type Json, marksAt, textAt, textsAt } from "../../../core/plan/value.ts";

/** The Google project of one side of a change, where the plan tells. */
export type ProjectFinder = (change: Change, side: "before" | "after") => string | undefined;

/** Attributes that hold the path of an object's parent. Others, such as `network`, can name any project. */
const parentPaths = [
  "parent",
  "service_account_id",
  "secret",
  "key_ring",
  "key_ring_id",
  "crypto_key",
  "crypto_key_id",
  "cluster",
];
const ownPaths = ["id", "name", "self_link", ...parentPaths];

/** The projects in which the plan creates, alters or destroys something, and the changes that it cannot place. */
export function projectsTouched(plan: Plan): { projects: string[]; unplaced: Change[] } {
  const projectOf = projectFinder(plan);
  const placed = plan.changes.filter(writes).map((change) => {
    const sides = (["before", "after"] as const).filter((side) => change[side] !== null);
    return { change, projects: sides.map((side) => projectOf(change, side)) };
  });
  return {
    projects: [...new Set(placed.flatMap(({ projects }) => projects.filter((id) => id !== undefined)))].sort(),
    unplaced: placed.filter(({ projects }) => projects.includes(undefined)).map(({ change }) => change),
  };
}

export function projectFinder(plan: Plan): ProjectFinder {
  const providerProjectOf = providerProjectFinder(plan);
  const idsByNumber = new Map(
    plan.prior
      .filter(({ type }) => type === "google_project")
      .map(({ values }) => [textAt(values, "number"), textAt(values, "project_id")]),
  );
  return (change, side) => {
    if (!change.type.startsWith("google_")) return undefined;
    const named = namedProject(change, change[side]);
    if (named !== undefined) return idsByNumber.get(named) ?? named;
    return side === "after" && takesProviderProject(change) ? providerProjectOf(change) : undefined;
  };
}

function namedProject(change: Change, values: Json): string | undefined {
  const project = textAt(values, change.type === "google_project" ? "project_id" : "project");
  const written = project?.replace(/^projects\//, "");
  // The whole path of what an IAM resource is about wins over its `project`.
  const candidates = isIam(change) ? [...(targetNames(values, false) ?? []).map(projectIn), written] : [written];
  // Some APIs answer with the project's number, which would pass for a second project.
  const isId = (name: string | undefined): boolean => name !== undefined && !/^\d+$/.test(name);
  if (!candidates.some(isId)) candidates.push(...ownPaths.map((name) => projectIn(textAt(values, name) ?? "")));
  return candidates.find(isId) ?? candidates.find(Boolean);
}

function projectIn(path: string): string | undefined {
  return /^projects\/([^/_-][^/]*)/.exec(withoutApi(path))?.[1];
}

/** An unset `project` becomes the provider's at apply, unless a path that is unknown until then names another. */
function takesProviderProject(change: Change): boolean {
  const isUnknown = (name: string): boolean => marksAt(change.afterUnknown, name) === true;
  const hasUnknownPath = isIam(change) ? !targetNames(change.after, change.afterUnknown) : parentPaths.some(isUnknown);
  return isUnknown("project") && !hasUnknownPath;
}

/** The project of a change's provider, if its block sets none of its own. */
function providerProjectFinder(plan: Plan): (change: Change) => string | undefined {
  const blocks = configuredResources(plan);
  const providerOf = ({ address }: Change): string | undefined => {
    const block = blocks.get(configAddress(address));
    return at(block, "expressions", "project") === undefined ? textAt(block, "provider_config_key") : undefined;
  };
  // A plan does not hold the value of an expression, but most new resources show what the provider made of it.
  const witnesses = plan.changes.filter((change) => change.action === "create" && textAt(change.after, "project"));
  const witnessed = new Map(
    [...Map.groupBy(witnesses, providerOf)].map(([provider, changes]) => [
      provider,
      new Set(changes.map(({ after }) => textAt(after, "project"))),
    ]),
  );
  return (change) => {
    const provider = providerOf(change);
    if (provider === undefined) return undefined;
    const written = at(plan.configuration, "provider_config", provider, "expressions", "project");
    const [seen, rival] = witnessed.get(provider) ?? [];
    const hasInstances = textsAt(written, "references").some((name) => name.startsWith("each."));
    return textAt(written, "constant_value") ?? (rival === undefined && !hasInstances ? seen : undefined);
  };
}

function isIam({ type }: Change): boolean {
  return /_iam_(?:policy|binding|member)$/.test(type);
}
