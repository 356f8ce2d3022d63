import type { Refusal } from "../../../core/egress/call.ts";
import { matchesGlobs } from "../../../core/egress/grant.ts";
import { type Scope, scopeKinds } from "../binding.ts";
import type { CallTarget, Places } from "./places.ts";

/** What Google said of a place. `project` is the id of the project that a number names, or that holds a bucket. */
export type Owner = { state: "found"; project: string; number: string } | { state: "missing" | "unreadable" };

type OwnedTarget = CallTarget & { owner?: Owner };

const nouns = {
  projects: "project",
  folders: "folder",
  organizations: "organisation",
  billing_accounts: "billing account",
  buckets: "bucket",
};

/** Why a binding with this scope does not reach these places, if so. */
export function judgeScope(scope: Scope, places: OwnedTarget[] | undefined): Refusal | undefined {
  const setting = scopeKinds.find((kind) => scope[kind]);
  if (!setting) return undefined;
  if (!places) {
    const reason = `the credentials are limited to listed ${nouns[setting]}s, and the call does not show what it reaches`;
    return { reason, setting };
  }
  const outside = places.find((place) => !isWithin(scope, place));
  if (!outside) return undefined;
  const { kind, id, owner } = outside;
  const name = `${nouns[kind]} ${kind === "projects" && owner?.state === "found" ? owner.project : id}`;
  const doubt = owner?.state === "unreadable" ? ", and Google did not say which project that is" : "";
  return { reason: `${name} is not listed for this root's credentials${doubt}`, setting: kind };
}

/** The places that cannot be judged by their name alone. */
export function needOwners(scope: Scope, places: Places): CallTarget[] {
  if (!scope.projects) return [];
  return (places ?? []).filter((place) =>
    place.kind === "buckets" ? !scope.buckets : isProjectNumber(place) && !scope.projects?.includes(place.id),
  );
}

export function isProjectNumber({ kind, id }: CallTarget): boolean {
  return kind === "projects" && /^\d+$/.test(id);
}

function isWithin(scope: Scope, place: OwnedTarget): boolean {
  const { kind, id, owner } = place;
  const projects = scope.projects ?? [];
  if (owner?.state === "found") return matchesGlobs(owner.project, projects) || projects.includes(owner.number);
  // A bucket that does not exist holds nothing, and tofu must be able to learn that. Creating it names a project.
  if (kind === "buckets" && owner?.state === "missing") return true;
  // `*-prod` or `*` must not match a number whose project could be any, least of all an excluded one.
  if (isProjectNumber(place)) return projects.includes(id);
  const globs = (scope[kind] ?? []).map((glob) =>
    glob.replace(/^(projects|folders|organizations|billingAccounts)\//, ""),
  );
  return matchesGlobs(id, globs);
}
