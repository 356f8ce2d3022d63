import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { StatePlace } from "../model/outcome.ts";
import type { Root } from "../model/root.ts";
import { declaredVersions, type Discovery } from "../roots/discovery.ts";
import { isModuleFile, isVarFile } from "../paths/file-kinds.ts";
import type { Plan } from "./plan.ts";

/** Where a root's state is on the base branch and in the PR. Without `before`, the old place could not be told. */
export type StatePlaces = { before?: StatePlace; after: StatePlace };

export type StateMove = z.output<typeof stateMoveSchema>;

/** `unknown`: it may have moved. `isEmpty`: the state that was planned against holds no resource. */
export const stateMoveSchema = z.object({ state: z.enum(["moved", "unknown"]), isEmpty: z.boolean() });

type Discoveries = { before: Discovery; after: Discovery };

/** A setting is known only as it is spelled, so this errs toward computed. */
const computed = /\b(?:var|local|path|terraform|tofu)\s*[.[]|[(]|[$%]\{/;

/**
 * The root as the base branch has it, unless it is new or its files alone show that its state stays where it is.
 * `paths` are the changed ones that reach it.
 */
export function rootToLocate({ before, after }: Discoveries, root: Root, paths: readonly string[]): Root | undefined {
  const earlier = before.roots.find(({ name }) => name === root.name);
  if (!earlier) return undefined;
  const spelling = (discovery: Discovery, { dir, workspace, backendConfig }: Root): unknown[] => [
    declaredVersions(discovery, root).backend,
    [dir, workspace, backendConfig],
  ];
  const isRespelled = !isDeepStrictEqual(spelling(before, earlier), spelling(after, root));
  const isComputed = Object.values(declaredVersions(after, root).backend?.settings ?? {}).some((value) =>
    computed.test(value),
  );
  const isUnread = hasUnreadFile(before, earlier) || hasUnreadFile(after, root);
  // Only a backend config file's plain attributes are read beforehand, and none of one in JSON.
  const hasFile = root.backendConfig.some((value) => !value.includes("="));
  const mayChangeFile = hasFile && paths.some((path) => !isModuleFile(path) && !isVarFile(path));
  return isRespelled || isComputed || isUnread || mayChangeFile ? earlier : undefined;
}

/** Its backend may then be other than it seems. */
export function hasUnreadFile({ flaws }: Discovery, { dir }: Root): boolean {
  return flaws.some(({ path }) => posix.dirname(path) === dir);
}

export function stateMove(places: StatePlaces | undefined, { prior, drift }: Plan): StateMove | undefined {
  if (!places || isDeepStrictEqual(places.before, places.after)) return undefined;
  // What was deleted behind tofu's back is gone from the refreshed state, though the stored one has it.
  const isEmpty = ![...prior, ...drift].some(({ mode }) => mode === "managed");
  return { state: places.before ? "moved" : "unknown", isEmpty };
}
