import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inputsInState } from "../support/applying.ts";
import { gatesWorld } from "../support/gates-world.ts";
import { gcsBackend } from "../support/hcl.ts";
import { calling } from "../support/memory-tree.ts";
import { workingCopy } from "../support/working-copy.ts";

const { world, infra, look, answer, approveAndApply } = await gatesWorld();

const inLfs = "*.bin filter=lfs diff=lfs merge=lfs -text\n";
const holding = (name, expression) => `resource "terraform_data" "${name}" {\n  input = ${expression}\n}\n`;
const copyOf = (repo, options) => workingCopy(world.github, repo.name, options);
const tip = async (repo) => (await world.github.rest("admin", `GET /repos/${repo.name}/commits/main`)).body.sha;
const callsTo = (pattern) => world.github.calls.map(({ line }) => line).filter((line) => pattern.test(line));

/** The pushes that set a scene make leadline look at those repositories too. */
async function forgetCalls() {
  await world.settled();
  world.github.calls.length = 0;
}

test("a root gets its submodules, LFS files and line ends as a clone would, through to a verified apply", async () => {
  await world.repo("vendor/parts", { "part/main.tf": holding("part", '"nested"') });
  const library = await world.repo("acme/library", { ".gitattributes": inLfs }, { isPrivate: true });
  const libraryCopy = await copyOf(library);
  await libraryCopy.git("submodule", "add", "../../vendor/parts.git", "parts");
  await libraryCopy.push({
    "app/main.tf": holding("seed", 'file("${path.module}/seed.bin")') + calling("../parts/part"),
    "app/seed.bin": "first seed",
  });

  const attributes = `${inLfs}*.ps1 text eol=crlf\n`;
  const repo = await infra("whole", { ".gitattributes": attributes }, { isPrivate: true });
  await repo.addCollaborator("bob");
  await repo.addCollaborator("alice");
  const start = await copyOf(repo);
  await start.git("submodule", "add", "../library.git", "library");
  await start.push({ "net/site.bin": "the real site", "net/boot.ps1": "a\nb\n", "art/unused.bin": "never read" });

  const object = `resource "google_storage_bucket" "site" {
      name     = "acme-site"
      project  = "acme"
      location = "EU"
    }
    resource "google_storage_bucket_object" "site" {
      bucket = google_storage_bucket.site.name
      name   = "site.bin"
      source = "site.bin"
    }\n`;
  await forgetCalls();
  const linkCount = world.github.site.lfs.links.size;
  const pr = await repo.planned({
    "net/main.tf": object + holding("boot", 'file("boot.ps1")') + calling("../library/app"),
  });
  expect((await look(pr)).plan).toContain("Plan for `net`: 5 to add");
  await approveAndApply(pr);
  expect(String(world.google.cloud.buckets.get("acme-site").objects.get("site.bin").data)).toBe("the real site");
  expect(world.github.site.lfs.links.size - linkCount, "LFS downloads").toBe(2);
  const clone = await copyOf(repo);
  expect(inputsInState(world, "whole", "net")).toEqual({
    boot: readFileSync(join(clone.dir, "net/boot.ps1"), "utf8"),
    seed: "first seed",
    part: "nested",
  });
  expect(inputsInState(world, "whole", "net").boot).toBe("a\r\nb\r\n");

  expect(callsTo(/vendor\/parts/)).toEqual([]);

  const own = await copyOf(repo, { branch: pr.branch });
  await own.link("library", "../library.git", await libraryCopy.push({ "app/seed.bin": "second seed" }));
  await own.git("commit", "--message", "Update the library");
  await own.git("push");
  expect((await pr.next("plan")).body).toContain("second seed");
});

test("what cannot be fetched refuses the roots that reach it by name, and no other", async () => {
  const [secret, theirs, open] = [
    await world.repo("acme/secret", { "main.tf": "" }, { isPrivate: true }),
    await world.repo("other/secret", { "main.tf": "" }, { isPrivate: true }),
    await world.repo("acme/open", { "main.tf": holding("open", "1") }),
  ];
  const links = {
    private: ["../secret.git", await tip(secret)],
    theirs: ["../../other/secret", await tip(theirs)],
    elsewhere: ["https://git.example.com/acme/open.git", await tip(open)],
    unpushed: ["../open.git", "1".repeat(40)],
    fine: [`git@127.0.0.1:acme/open.git`, await tip(open)],
  };
  const repo = await infra("holes", {
    ".gitattributes": inLfs,
    ".lfsconfig": "[lfs]\nurl = https://lfs.example.com\n",
  });
  const start = await copyOf(repo);
  for (const [name, [url, commit]] of Object.entries(links)) await start.link(`sub/${name}`, url, commit);
  const pointer = (size) => `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize ${size}\n`;
  await start.push(
    { "lost/a.bin": pointer(3), "huge/a.bin": pointer(2 ** 31), "far/a.bin": pointer(3) },
    "--no-verify",
  );

  const bodies = {
    ...Object.fromEntries(Object.keys(links).map((name) => [name, calling(`../sub/${name}`)])),
    lost: holding("a", 'file("a.bin")'),
    huge: holding("a", 'file("a.bin")'),
    unforeseen: holding("a", 'file(base64decode("Li4vZmFyL2EuYmlu"))'),
  };
  const files = Object.entries(bodies).map(([name, body]) => [`${name}/main.tf`, gcsBackend(name, "holes") + body]);
  await forgetCalls();
  const pr = await repo.open({ by: "mallory", files: Object.fromEntries(files) });
  await world.settled();
  expect(callsTo(/acme\/(open|secret)|info\/lfs/)).toEqual([]);

  const plan = await answer(pr, "plan", "/plan");
  for (const said of [
    "`sub/private` cannot be fetched: `acme/secret` does not exist, has moved, or is private.",
    "`sub/theirs` cannot be fetched: `other/secret` does not exist, has moved, or is private.",
    "`sub/elsewhere` cannot be fetched: its URL is not that of a repository on",
    "`sub/unpushed` cannot be fetched: `acme/open` does not have the commit `1111111`.",
    "The Git LFS file `lost/a.bin` cannot be fetched: GitHub does not have its content.",
    "`huge/a.bin` is larger than 128 MiB.",
    "Plan for `unforeseen` failed",
    "leadline did not foresee that this root reads it",
    "Plan for `fine`: 1 to add",
  ]) {
    expect(plan).toContain(said);
  }
  expect(callsTo(/other\/secret|acme\/secret\.git/)).toEqual([]);
  expect((await look(pr)).applyStatus).toMatch(/^pending/);
});

test("policies in a submodule are run", async () => {
  const rules = await world.repo("acme/rules", { "rego/a.rego": 'package main\n\ndeny contains "frozen" if true\n' });
  const repo = await infra("ruled", { ".github/leadline.yml": "policies: [rules/rego]" });
  const start = await copyOf(repo);
  await start.link("rules", "../rules", await tip(rules));
  await start.push();
  expect((await look(await repo.planned())).plan).toContain("frozen");
});
