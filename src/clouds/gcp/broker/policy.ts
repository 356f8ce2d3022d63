import { type Call, hasSafeMethod, type Refusal } from "../../../core/egress/call.ts";
import type { SandboxGrant } from "../../../core/egress/grant.ts";
import { onlyReads, type Refused } from "../../../core/egress/policy.ts";
import { isGoogleRead, neverAllowed, serviceOf } from "./google-calls.ts";
import { type GoogleGrant, type StateFolder, stateFolder } from "./grant.ts";
import { firstStateTarget, type StateSeen } from "./new-state.ts";
import { isPlacedByBody, type Places, placesOf } from "./places.ts";
import { type ProjectParents, withoutPresentParent } from "./project-parent.ts";
import { isLimited } from "./scope.ts";
import { nothingListed, type Search, searchOf } from "./searches.ts";
import { isSameFolder, type StateCall, stateCallOf } from "./storage.ts";

/** A job's grant, and what its broker has seen so far. */
export type BrokerState = StateSeen & {
  grant: SandboxGrant;
  parents?: ProjectParents;
  /** The first folder of states that init opened, which stands for the backend's until that is known. */
  openedState?: StateFolder;
};

/** Passes, with the identity's token, if the identity's scope reaches `toCheck`. */
export type GooglePermit = {
  action: "google";
  isWrite: boolean;
  identity: GoogleGrant;
  target: string;
  places: Places;
  toCheck: Places;
  ownState?: StateCall;
  /** Its reply must be cut down to the scope. */
  search?: Search;
};

export function needsGoogleBody({ grant }: BrokerState, call: Call): boolean {
  return !hasSafeMethod(call) && (isPlacedByBody(call) || (grant.phase !== "apply" && !!stateCallOf(call)));
}

export function judgeGoogleCall(
  state: BrokerState,
  identity: GoogleGrant,
  call: Call,
  body?: string,
): Refused | GooglePermit {
  const isWrite = !isGoogleRead(call);
  const refuse = (refusal: Refusal): Refused => ({ action: "refuse", refusal, isWrite });
  const forbidden = neverAllowed(call);
  if (forbidden) return refuse(forbidden);

  const { grant, openedState, parents } = state;
  const stateCall = stateCallOf(call);
  const folder = stateFolder(grant) ?? openedState ?? (grant.phase === "init" ? stateCall?.folder : undefined);
  const isOwn = folder && stateCall && isSameFolder(folder, stateCall.folder) && !grant.isReadOnly;
  const ownState = isOwn ? stateCall : undefined;
  if (identity.isStorageOnly && (serviceOf(call) !== "storage" || (isWrite && !ownState))) {
    return refuse({ reason: "without the Google provider running, a root's credentials serve only its state" });
  }
  const isAllowed = !isWrite || grant.phase === "apply";
  const target = isAllowed ? call.target : ownState && firstStateTarget(state, call, ownState, body);
  if (target === undefined) return refuse(onlyReads);

  const search = isLimited(identity.scope) ? searchOf(call) : undefined;
  if (search && !identity.scope[search.kind]) return refuse(nothingListed(search));
  if (search) return { action: "google", isWrite, identity, target, places: [], toCheck: [], search };

  // State often lives in a project of its own, which `projects` should not have to open up.
  const isInStateBucket = stateCall && stateCall.folder.bucket === folder?.bucket && (ownState || !isWrite);
  const places = placesOf(call, body);
  const toCheck =
    isInStateBucket && places && !identity.scope.buckets ? [] : withoutPresentParent(places, call, parents);
  return { action: "google", isWrite, identity, target, places, toCheck, ownState };
}
