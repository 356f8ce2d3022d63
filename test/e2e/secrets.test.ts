import Sqlite from "better-sqlite3";
import { afterAll, expect, test } from "vitest";
import { sqlitePath } from "../../src/adapters/store/store.ts";
import { openApproved, openPlanned } from "../support/applying.ts";
import { filesIn } from "../support/files-in.ts";
import { dataRoot, gcsBackend, owners } from "../support/hcl.ts";
import { shellPause } from "../support/pause.ts";
import { startWorld } from "../support/world.ts";

const binding = { type: "env", repos: ["acme/secrets"], plan: { TF_VAR_bound: "BOUND_SECRET" } };
const world = await startWorld({
  config: { credentials: [{ type: "gcp", repos: ["*/*"] }, binding] },
  env: { BOUND_SECRET: "canary-of-the-binding", LOG_LEVEL: "debug" },
});
afterAll(world.close);

/** All that serve has sent to GitHub, logged or left on its disk, by place. */
function traces() {
  return [
    ["the log", world.serve.log()],
    ...world.github.calls.map(({ line, body }) => [line, JSON.stringify(body ?? "")]),
    ...filesIn(world.dataDir),
  ];
}

const placesWith = (text) => traces().flatMap(([place, trace]) => (trace.includes(text) ? [place] : []));

function storedPlans(repo) {
  const db = new Sqlite(sqlitePath(world.dataDir), { readonly: true });
  const names = db
    .prepare(
      "select name from secrets where repo_id = (select repo_id from repo_names where name = ?) and name like '%plan%'",
    )
    .pluck()
    .all(repo);
  db.close();
  return names;
}

// The repository spells each canary backwards, so that its mirror holds none.
const hidden = (place) => `strrev("${Buffer.from(`canary-${place}`).reverse().toString()}")`;

const pause = shellPause();

/** The apply lasts until its progress is shown, so that this comment is searched too. */
async function applyWithProgress(pr) {
  await pr.comment("bob", "/apply");
  await world.waitFor("progress", async () => (await pr.comments()).find(({ kind }) => kind === "progress"));
  await pause.end();
  const { body } = await pr.next("apply");
  await world.settled();
  return body;
}

const leaky = (exitCode) => `
variable "bound" {}

module "inner" {
  source   = "./inner"
  password = ${hidden("variable")}
}

resource "terraform_data" "nested" {
  input = { login = { user = "app", key = sensitive(${hidden("nested")}) }, bound = var.bound }
}

resource "terraform_data" "keyed" {
  for_each = toset([var.bound])
}

resource "terraform_data" "echo" {
  depends_on       = [terraform_data.nested, terraform_data.keyed, module.inner]
  triggers_replace = sensitive(${hidden("echo")})
  provisioner "local-exec" {
    command = "echo said \${nonsensitive(sensitive(${hidden("echo")}))} and $TF_VAR_bound; ${pause.command}; exit ${exitCode}"
  }
}

output "token" {
  value     = ${hidden("output")}
  sensitive = true
}`;

test("no secret reaches GitHub, the log, the run page or the disk, and an applied plan is deleted", async () => {
  const repo = await world.repo("acme/secrets", {
    ...owners("alice"),
    "app/backend.tf": gcsBackend("app", "secrets"),
    "app/inner/main.tf": `variable "password" { sensitive = true }\nresource "terraform_data" "db" { input = var.password }`,
  });
  const { pr } = await openApproved(repo, { "app/main.tf": leaky(1) });
  await world.settled();
  const { url } = (await pr.statuses())["leadline/plan"];
  const text = await world.waitFor(
    "tofu's text",
    async () =>
      /<details><summary>The plan.s text.*|It could not be made.*/s.exec(await (await fetch(url)).text())?.[0],
  );
  expect(text).toMatch(/# terraform_data\.nested will be created\n.*\(sensitive\)/);
  expect(text).toMatch(/# terraform_data\.echo will be created\n.*\n.*\n +\+ triggers_replace = \(sensitive value\)/);
  expect(text).not.toContain("canary-");
  expect(storedPlans("acme/secrets")).toEqual(["plan app"]);
  expect(placesWith("canary-")).toEqual([]);

  expect(await applyWithProgress(pr)).toContain("said (sensitive) and (sensitive)");
  const page = await fetch((await pr.statuses())["leadline/apply"].url);
  expect([page.status, await page.text()]).toEqual([200, expect.not.stringContaining("canary-")]);

  await pr.push({ "app/main.tf": leaky(0) });
  await pr.next("plan");
  await pr.comment("alice", "/approve");
  expect(await applyWithProgress(pr)).toContain("✅ Applied and verified `app`");
  await world.settled();
  expect(storedPlans("acme/secrets")).toEqual([]);
  expect(placesWith("canary-")).toEqual([]);

  const state = world.google.cloud.buckets.get("secrets").objects.get("app/default.tfstate").data.toString();
  expect(new Set(state.match(/canary-\w+/g)).size).toBe(5);
});

test("a closed PR's plan is deleted", async () => {
  const { pr } = await openPlanned(await world.repo("acme/closed", owners("alice")), dataRoot("net", { a: 1 }));
  expect(storedPlans("acme/closed")).toEqual(["plan net"]);
  await pr.close();
  await world.settled();
  expect(storedPlans("acme/closed")).toEqual([]);
});

test("a failing fetch leaks no part of the git token, even when the server repeats it", async () => {
  const repo = await world.repo("acme/private", owners("alice"), { isPrivate: true });
  await repo.addCollaborator("bob");
  await world.settled();
  const tokens = () => [...world.github.site.tokens.keys()];
  const echo = ({ caller }) => {
    const given = tokens().find((token) => world.github.site.tokens.get(token) === caller.token);
    return { status: 500, headers: { "content-type": "text/plain" }, body: Buffer.from(`Who is ${given}?`) };
  };
  world.github.intercept(/acme\/private.*info\/refs/, echo, { times: 2 });
  await openPlanned(repo, dataRoot("vpn", { a: 1 }));
  await world.settled();

  expect(world.serve.log()).toContain("Who is ***?");
  const encoded = tokens().map((token) => btoa(`x-access-token:${token}`).slice(24));
  const parts = [...tokens(), ...encoded].flatMap((token) => token.match(/[^.]{16}/g));
  const all = traces();
  expect(parts.filter((part) => all.some(([, trace]) => trace.includes(part)))).toEqual([]);
});
