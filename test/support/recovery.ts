import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { postWebhook } from "../../src/demo/github/webhooks.ts";
import { cliEntry, isolated } from "../../src/demo/serve-process.ts";
import { dataRoot, owners } from "./hcl.ts";

export const secretKey = "a key that the tests' servers share";

/** A repository of its own, in which bob's PR adds the root `name` and its plan is posted. */
export async function plannedPull(world, name, extra = "") {
  const repo = await world.repo(`acme/${name}`, owners("alice"));
  const pr = await repo.open({ by: "bob", files: dataRoot(name, { thing: name }, { extra }) });
  await pr.next("plan");
  return { repo, pr };
}

export async function approvedPull(world, name, extra = "") {
  const planned = await plannedPull(world, name, extra);
  await planned.pr.comment("alice", "/approve");
  return planned;
}

/** The kinds of the bot's comments, in order. */
export async function kindsOn(pr) {
  return (await pr.comments()).flatMap(({ kind }) => kind ?? []);
}

/** What Google has seen of a root's state. Every `tofu apply` begins by taking its lock, so `applies` counts them. */
export function stateOf({ google }, root) {
  const objects = google.cloud.buckets.get("state")?.objects ?? new Map();
  const isApply = ({ body }) => body.includes(`"${root}/default.tflock"`) && body.includes("OperationTypeApply");
  const { resources = [] } = JSON.parse(objects.get(`${root}/default.tfstate`)?.data ?? "{}");
  return {
    applies: google.calls.filter(isApply).length,
    isLocked: objects.has(`${root}/default.tflock`),
    resources: resources.map(({ name }) => name).toSorted(),
  };
}

/** Sends one of the stand-in's webhooks to this serve, and gives its receipt. */
export function deliverTo(serve, webhook) {
  return postWebhook(`${serve.url}/api/github/webhooks`, webhook, new AbortController().signal);
}

/** The name under which the store knows a data folder. */
export function serverDirOf(dataDir) {
  return readFileSync(join(dataDir, "servers/0/id"), "utf8");
}

export async function get(serve, path) {
  const response = await fetch(`${serve.url}${path}`);
  return { status: response.status, text: await response.text() };
}

export function leadline(env, ...args) {
  return execa(process.execPath, [cliEntry, ...args], { env: isolated(env), extendEnv: false, reject: false });
}

/** Keeps a stand-in from answering the calls that match, until `release`. */
export function hold(standIn, route, matches = (_call) => true) {
  const [reached, released] = [Promise.withResolvers(), Promise.withResolvers()];
  const stop = standIn.intercept(route, async (call, answer) => {
    if (matches(call)) {
      reached.resolve();
      await released.promise;
    }
    return answer();
  });
  function release() {
    stop();
    released.resolve();
  }
  return { reached: reached.promise, release };
}

/** Stalls every plan of this root. */
export function holdPlans({ google }, root, matches?) {
  return hold(google, new RegExp(`^GET storage.*/${root}(/|%2F)default\\.tfstate`), matches);
}

/** Stalls an apply of this root as it saves its state. */
export function holdApply({ google }, root) {
  return hold(google, "POST storage", isStateUpload(root));
}

export function isStateUpload(root) {
  return ({ query }) => query.get("name") === `${root}/default.tfstate`;
}
