import { defaultConfig } from "../../src/core/config/repo-config.ts";
import { planOf, resourceChange } from "./plan-builder.ts";
import { fingerprint } from "./clouds.ts";

export const head = "1234567".padEnd(40, "0");
export const ref = { repo: "acme/infra", number: 1 };
export const otherRef = { repo: "acme/infra", number: 2 };

/** The stored form of a plan that creates a `terraform_data` for each name, with that input. */
export function planRecord(inputs: Record<string, string> = { vpc: "one" }, rest = {}) {
  const changes = Object.entries(inputs).map(([name, input]) =>
    resourceChange(`terraform_data.${name}`, "create", null, { input }),
  );
  return {
    fingerprint: fingerprint(planOf(changes), { providers: {}, modules: {} }, new Uint8Array(32)),
    hasChanges: changes.length > 0,
    counts: { add: changes.length, change: 0, destroy: 0, import: 0, forget: 0, move: 0 },
    pools: [],
    tree: "tree",
    writesAuthoritativeAccess: false,
    lockFile: "",
    stateLocation: "gs://state/net",
    ...rest,
  };
}

/** A root that was planned at `head`, and whose plan the comment's revision `first` showed. */
export function rootRecord({ name = "net", plan = planRecord(), root = {}, ...rest } = {}) {
  return {
    root: {
      dir: name,
      name,
      workspace: "default",
      varFiles: [],
      backendConfig: [],
      after: [],
      isOptIn: false,
      ...root,
    },
    paths: [`${name}/main.tf`],
    isDeleted: false,
    isAutomatic: true,
    lastPlanTry: { head, base: "base", at: 100, hasFailed: false, isOutdated: false },
    plan,
    shown: [{ fingerprint: plan.fingerprint, revision: "first", wasApplied: false }],
    waivers: [],
    isWaived: false,
    ...rest,
  };
}

export function appliedRoot(applied = {}, rest = {}) {
  const last = { head, outcome: "verified", headline: "Applied and verified", isUnlocked: false, ...applied };
  return rootRecord({ plan: planRecord({}), applied: last, ...rest });
}

export function pullRecord(roots = [rootRecord()], rest = {}) {
  const paths = roots.flatMap((entry) => entry.paths);
  const lists = { links: [], unreached: [], problems: [], warnings: [] };
  return {
    ref,
    state: "open",
    baseBranch: "main",
    isManaged: true,
    head,
    base: "base",
    paths,
    roots,
    hasWaited: false,
    ...lists,
    ...rest,
  };
}

export function configWith(settings = {}) {
  return { ...defaultConfig, ...settings };
}

/** A comment as GitHub lists it. Its time is also its id. */
export function comment(login: string, body: string, at: number, rest = {}) {
  return { id: at, author: { login, isBot: login.endsWith("[bot]") }, body, createdAt: at, updatedAt: at, ...rest };
}

export function review(login: string, state: string, at: number, body = "") {
  return { id: at, author: { login, isBot: login.endsWith("[bot]") }, state, body, submittedAt: at };
}
