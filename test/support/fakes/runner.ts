import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Runner } from "../../../src/ports/runner.ts";
import { engineVersion, planJson } from "./plan-json.ts";
import { evaluate, Mistake, readRoot } from "./root-config.ts";

const failure = (command, diagnostics) => ({ kind: "command", command, diagnostics, log: "", blocked: [] });
const placeOf = (location) => ({ ...(location && { location }), settings: {} });
const beyond = (what) => Promise.reject(new Error(`${what} takes the real runner.`));

/**
 * Plans and applies roots of `terraform_data`, with variables, outputs and remote states. It runs no provisioner,
 * but one whose command ends in `exit 1` fails, as does a value that the cloud rejects. A target brings nothing along. An apply is over as soon as it has started.
 */
export function fakeRunner(cloud): Runner {
  const attempts = new Map();
  const forget = (id) => attempts.get(id)?.keptAt || attempts.delete(id);

  return {
    engines: [{ kind: "tofu", version: engineVersion, path: "/fake/tofu" }],
    download: () => beyond("A download"),

    async plan({ target, targets, replace, overrides }, { signal } = {}) {
      if (Object.keys(overrides ?? {}).length > 0) return beyond("An override");
      if (signal?.aborted) return { state: "cancelled" };
      const root = readRoot(target);
      const { location, lockFile, providers } = root;
      try {
        const [config, state] = [evaluate(root, cloud.stateAt), cloud.stateAt(location)];
        const json = planJson(config, state, replace);
        if (targets) json.resource_changes = json.resource_changes.filter(({ address }) => targets.includes(address));
        const saved = { location, serial: state.serial, config, changes: json.resource_changes };
        return {
          state: "planned",
          json: Buffer.from(JSON.stringify(json)),
          saved: Buffer.from(JSON.stringify(saved)),
          lockFile,
          providers,
          modules: {},
          stateLocation: location,
          statePlace: placeOf(location),
          stateStamp: { lineage: location, serial: state.serial },
          exposedTokens: [],
          warnings: [],
          calls: [],
        };
      } catch (error) {
        if (!(error instanceof Mistake)) throw error;
        const diagnostics = [{ summary: error.message, detail: "" }];
        return { state: "failed", failure: failure("tofu plan", diagnostics), stateLocation: location, calls: [] };
      }
    },

    locateState: async (target) => ({ state: "located", place: placeOf(readRoot(target).location) }),

    runningApplies: () => [],
    keptStates: async () =>
      [...attempts].flatMap(([attemptId, { keptAt, upload }]) => (keptAt ? [{ attemptId, path: keptAt, upload }] : [])),
    discard: async (attemptId) => void attempts.delete(attemptId),
    async startApply(attemptId, { saved }) {
      if (!attempts.has(attemptId)) attempts.set(attemptId, apply(cloud, JSON.parse(Buffer.from(saved).toString())));
    },
    async watchApply(attemptId) {
      const { keptAt: _, ...outcome } = attempts.get(attemptId) ?? { state: "unstarted", resources: [] };
      return { startedAt: Date.now(), endedAt: Date.now(), calls: [], ...outcome };
    },
    cancelApply: async () => undefined,
    forget: async (attemptId) => void forget(attemptId),
    async sweep(keep) {
      for (const id of attempts.keys()) if (!keep.includes(id)) forget(id);
    },
    showPlan: () => beyond("A plan's text"),
    freeStateLock: () => beyond("A state lock"),
    runStep: async (request) => step(request),
    checkPolicies: () => beyond("Rego"),
    close: async () => undefined,
  };
}

/** There is `echo $NAME`, and `! grep WORD FILE`, which reads `$SHOWFILE` or one of the root's own files. */
function step({ target, step: { run }, planJson, variables }) {
  const [, name] = /^echo \$(\w+)$/.exec(run) ?? [];
  if (name) return { state: "exited", exitCode: 0, output: `${variables[name] ?? ""}\n`, calls: [] };
  const [, word, file] = /^! grep (\S+) (\S+)$/.exec(run) ?? [];
  if (!word) return { state: "exited", exitCode: 127, output: `sh: 1: ${run}: not found\n`, calls: [] };
  if (file === "$SHOWFILE" && planJson === undefined)
    return { state: "exited", exitCode: 0, output: "grep: /out/plan.json: No such file or directory\n", calls: [] };
  const text = file === "$SHOWFILE" ? planJson : readFileSync(join(target.treeDir, target.root.dir, file), "utf8");
  const found = text.split("\n").filter((line) => line.includes(word));
  return {
    state: "exited",
    exitCode: Number(found.length > 0),
    output: found.map((line) => `${line}\n`).join(""),
    calls: [],
  };
}

/** As in tofu, a failure leaves its resource tainted, and stops only those that depend on it. */
function apply(cloud, { location, serial, config, changes }) {
  const state = cloud.stateAt(location);
  if (state.serial !== serial) return { state: "stale", resources: [] };
  const resources = [];
  const succeeded = new Map();

  function settle(address) {
    if (!succeeded.has(address)) succeeded.set(address, carryOut(changes.find((it) => it.address === address)));
    return succeeded.get(address);
  }

  function carryOut({ address, name, change }) {
    const { input, after = [], commands } = config.resources.find((resource) => resource.name === name) ?? {};
    if (!after.map(settle).every(Boolean)) return false;
    for (const action of change.actions.filter((it) => it !== "no-op")) {
      if (action === "delete" && cloud.refusesDelete()) {
        resources.push({ address, action, state: "failed", startedAt: Date.now(), endedAt: Date.now() });
        return false;
      }
      const isTainted = action === "create" && (cloud.rejects(input) || commands.some((it) => it.endsWith("exit 1")));
      if (action === "delete") delete state.resources[name];
      else state.resources[name] = { id: state.resources[name]?.id ?? cloud.newId(), input, isTainted };
      const times = { startedAt: Date.now(), endedAt: Date.now() };
      resources.push({
        address,
        action,
        state: isTainted ? "failed" : "done",
        id: state.resources[name]?.id,
        ...times,
      });
    }
    return !state.resources[name]?.isTainted;
  }

  for (const { address } of changes) settle(address);
  const { fault, keptAt } = cloud.upload(location, { ...state, outputs: config.outputs });
  if (fault === "refused") return { state: "unsaved", resources, keptAt, erroredStatePath: keptAt };
  if (fault)
    return { state: "lost", resources, keptAt, upload: { path: keptAt, lineage: location, serial: serial + 1 } };
  const errors = resources
    .filter((resource) => resource.state === "failed")
    .map(({ address }) => ({ summary: "local-exec provisioner error", detail: "exit status 1", address }));
  if (errors.length === 0) return { state: "applied", resources };
  return { state: "failed", resources, failure: failure("tofu apply", errors) };
}
