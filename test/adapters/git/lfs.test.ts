import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { parsePointer } from "../../../src/adapters/git/gaps.ts";
import { GitError } from "../../../src/adapters/git/git-error.ts";
import { fetchLfsObjects } from "../../../src/adapters/git/lfs.ts";
import { UserError } from "../../../src/core/text/user-error.ts";
import { folderWith } from "../../support/git-origin.ts";
import { startGitHub } from "../../support/github.ts";
import { workingCopy } from "../../support/working-copy.ts";

const github = await startGitHub();
afterAll(github.close);
await github.repo("acme/assets", { ".gitattributes": "*.bin filter=lfs -text\n" }, { isPrivate: true });
const contents = Array.from({ length: 101 }, (_, index) => `content ${index}`);
const copy = await workingCopy(github, "acme/assets");
await copy.push(Object.fromEntries(contents.map((content, index) => [`${index}.bin`, content])));

const remote = { cloneUrl: `${github.url}/acme/assets.git`, token: await github.installationToken("acme/assets") };
const fileOf = (content) => ({ path: "a.bin", oid: hash("sha256", content), sizeBytes: content.length });

test("fetches what git-lfs pushed, in batches that GitHub takes", async () => {
  expect(parsePointer(await copy.git("show", "HEAD:0.bin"))).toEqual({ oid: fileOf(contents[0]).oid, sizeBytes: 9 });
  const folder = folderWith();
  await fetchLfsObjects(remote, contents.map(fileOf), folder);
  expect(contents.map((content) => readFileSync(join(folder, fileOf(content).oid), "utf8"))).toEqual(contents);
});

test.each([
  { name: "an object that was never pushed", file: fileOf("other"), says: "GitHub does not have its content" },
  { name: "more bytes than the pointer says", file: { ...fileOf("content 1"), sizeBytes: 2 }, says: "does not match" },
  { name: "a spent quota", status: 403, says: "GitHub answered 403: This repository is over its data quota." },
  { name: "an outage", status: 503, kind: GitError, says: "the server answered 503" },
])("$name leaves nothing behind", async ({ file = fileOf("content 1"), status, kind = UserError, says }) => {
  if (status) onTestFinished(github.fail("/batch", status, { message: "This repository is over its data quota." }));
  const folder = folderWith();
  const error = await fetchLfsObjects(remote, [file], folder).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(kind);
  expect(error.message).toContain(says);
  expect(readdirSync(folder)).toEqual([]);
});

test("content that is not what the pointer names is refused", async () => {
  const file = fileOf("content 100");
  const key = [...github.site.lfs.objects.keys()].find((name) => name.endsWith(file.oid));
  github.site.lfs.objects.set(key, Buffer.from("content 999"));
  await expect(fetchLfsObjects(remote, [file], folderWith())).rejects.toThrow("does not match its pointer");
});

test("a pointer's oid, which names a file on the server, is always 64 hex digits", () => {
  const oids = fc.oneof(fc.string(), fc.stringMatching(/^[0-9a-f./]{62,66}$/), fc.stringMatching(/^[0-9a-f]{64}$/));
  fc.assert(
    fc.property(oids, fc.nat(), (oid, sizeBytes) => {
      const pointer = parsePointer(
        `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${sizeBytes}\n`,
      );
      expect(pointer).toEqual(/^[0-9a-f]{64}$/.test(oid) ? { oid, sizeBytes } : undefined);
    }),
  );
});
