import { z } from "zod";
import type { Environment } from "../../../core/config/environment.ts";
import type { Refusal } from "../../../core/egress/call.ts";
import { parseJson } from "../../../core/text/json.ts";
import type { Scope } from "../binding.ts";
import { type CallTarget, placeName, type Places } from "../broker/places.ts";
import { isProjectNumber, judgeScope, needOwners, type Owner } from "../broker/scope.ts";
import { callGoogle } from "./endpoint.ts";

/** Judges places by a scope, asking Google whose they are where a name does not tell. */
export type ScopeJudge = {
  refusal(scope: Scope, places: Places, token: string): Promise<Refusal | undefined>;
  /** The place as a call's target, with a project's id for its number if Google tells it. */
  nameOf(place: CallTarget, token: string): Promise<string>;
};

const projectReply = z.object({ projectId: z.string() });
const bucketReply = z.object({ projectNumber: z.coerce.string().regex(/^\d+$/) });

export function createScopeJudge(env: Environment): ScopeJudge {
  // A project keeps its number for good. A bucket's name can pass to another project, so a ScopeJudge serves one job.
  const known = new Map<string, Owner>();

  async function ownerOf(place: CallTarget, token: string): Promise<Owner> {
    const owner = known.get(placeName(place)) ?? (await lookUp(place, token));
    if (owner.state === "found") known.set(placeName(place), owner);
    return owner;
  }

  async function lookUp({ kind, id }: CallTarget, token: string): Promise<Owner> {
    if (kind === "projects") {
      const url = `https://cloudresourcemanager.googleapis.com/v1/projects/${id}`;
      const project = parseJson((await callGoogle(env, { url, token })).text, projectReply)?.projectId;
      return project ? { state: "found", project, number: id } : { state: "unreadable" };
    }
    const { status, text } = await callGoogle(env, { url: `https://storage.googleapis.com/storage/v1/b/${id}`, token });
    const number = parseJson(text, bucketReply)?.projectNumber;
    if (number) return ownerOf({ kind: "projects", id: number }, token);
    return { state: status === 404 ? "missing" : "unreadable" };
  }

  return {
    async refusal(scope, places, token) {
      const unsure = needOwners(scope, places);
      const owned = places?.map(async (place) =>
        unsure.includes(place) ? { ...place, owner: await ownerOf(place, token) } : place,
      );
      return judgeScope(scope, owned && (await Promise.all(owned)));
    },
    async nameOf(place, token) {
      // A name is only for the record, so a failed look-up must not fail the call.
      const owner = isProjectNumber(place) ? await ownerOf(place, token).catch(() => undefined) : undefined;
      return placeName(owner?.state === "found" ? { ...place, id: owner.project } : place);
    },
  };
}
