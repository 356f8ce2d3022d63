import type { Command } from "../commands/command.ts";
import type { Verification } from "../checks/verification.ts";
import type { RootReport } from "../report/plan/comment.ts";
import type { Text } from "../text/text.ts";
import type { ApplyOutcome, ApplyProgress } from "./outcome.ts";
import { type ForgeTime, type Person, type PullRef, pullKey } from "./pull.ts";

export type Ask = { by: Person; commentId: number; at: ForgeTime };

export type Request =
  /** `isAtlantis`: written in Atlantis's words, so it counts only where the repository's config says so. */
  | { kind: "command"; command: Command; ask: Ask; isAtlantis: boolean }
  /** Something happened to a PR: bring its plans, gates and statuses up to date. */
  | { kind: "sync"; head?: string }
  /** A branch moved: look again at the PRs into it. */
  | { kind: "branch" }
  | { kind: "drift"; roots?: string[] };

/** Work for a whole repository has 0 as its PR's number. A second run with the same `once` is never stored. */
export type NewRun = { ref: PullRef; request: Request; once?: string };

export type Run = {
  /** Unguessable, since it is the address of the run's page. */
  id: string;
  ref: PullRef;
  request: Request;
  state: "queued" | "running" | "done";
  createdAt: number;
  startedAt?: number;
  finishedAt?: number;
  /** How often a worker has taken it. */
  starts: number;
  /** How many of those ended in an error. */
  failures: number;
  /** `cancel` comes from `/cancel`, and `restart` from a push that replaced the commit being planned. */
  interrupt?: "cancel" | "restart";
  /** The commit on which this run set a pending status. */
  head?: string;
  attempt?: Attempt;
  /** Of the attempt, masked. */
  progress?: ApplyProgress;
  roots: RunRoot[];
  /** The gates or the reason, as the run left them. */
  remarks?: Text;
  outcome?: string;
};

/** What a run did in one root. */
export type RunRoot = {
  name: string;
  outcome: string;
  planId?: string;
  approvers?: string[];
  report?: RootReport;
  /** For `/apply-pool`: the names that were given for this root. None means all of its pools. */
  pools?: string[];
  timeline?: ApplyProgress;
  failure?: Text;
  verification?: Verification;
};

/** An apply that may have begun. While a run has one, nothing else happens on its PR or its root. */
export type Attempt = {
  id: string;
  /** The server folder in which it was started. */
  home: string;
  rootName: string;
  planId: string;
  approvers: string[];
  startedAt: number;
  /** By then the runner has stopped itself, so another machine may take the run over. */
  endsBy: number;
  /** Set once tofu has ended. The rest of its result is stored encrypted. */
  outcome?: ApplyOutcome["state"];
};

export function runKind(request: Request): string {
  return request.kind === "command" ? request.command.name : request.kind;
}

/** Runs in one lane go one at a time, in order. `/cancel` has its own, or it would wait for what it should stop. */
export function laneOf({ ref, request }: NewRun): string {
  const kind = runKind(request);
  return kind === "cancel" || kind === "drift" ? `${pullKey(ref)} ${kind}` : pullKey(ref);
}

export function syncRun(ref: PullRef, head?: string): NewRun {
  return { ref: { repo: ref.repo, number: ref.number }, request: { kind: "sync", head } };
}
