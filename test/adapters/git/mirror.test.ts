import { randomBytes } from "node:crypto";
import {
  chmodSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { GitError, TooLargeError } from "../../../src/adapters/git/git-error.ts";
import { openMirror } from "../../../src/adapters/git/mirror.ts";
import { UserError } from "../../../src/core/text/user-error.ts";
import { folderWith, gitOrigin } from "../../support/git-origin.ts";

function setUp() {
  const origin = gitOrigin();
  const dataDir = folderWith();
  const mirror = openMirror(dataDir, "acme/infra");
  const fetch = (request) => mirror.fetch({ cloneUrl: origin.dir, branches: [], ...request });
  const commitOn = (parent, files) => {
    origin.git("checkout", "-q", "--detach", parent);
    return origin.commit(files);
  };
  const bring = (...commits) => fetch({ commits });
  return { ...origin, dataDir, mirror, fetch, commitOn, bring };
}

describe("fetch", () => {
  test("gives the tips, follows a force-push and leaves out what is gone", async () => {
    const { git, commit, commitOn, fetch, mirror } = setUp();
    const main = commit({ a: "1" });
    const first = commitOn(main, { a: "2" });
    git("update-ref", "refs/pull/7/head", first);
    git("branch", "topic", first);
    expect(await mirror.has(main)).toBe(false);
    const branches = new Map(Object.entries({ main, topic: first }));
    expect(await fetch({ branches: ["main", "topic"], pull: 7 })).toEqual({ branches, pull: first });

    const second = commitOn(main, { a: "3" });
    git("update-ref", "refs/pull/7/head", second);
    git("branch", "-D", "topic");
    git("branch", "topic/next", second);
    const tips = await fetch({ branches: ["topic", "topic/next", "*"], pull: 7, commits: ["1".repeat(40)] });
    expect(tips).toEqual({ branches: new Map([["topic/next", second]]), pull: second });
    expect([await mirror.has(first), await mirror.has("1".repeat(40))]).toEqual([true, false]);
  });

  test("many at once each get their own answer, though one asks for a missing PR", async () => {
    const { git, commit, fetch } = setUp();
    const heads = [1, 2, 3].map((number) => commit({ a: String(number) }));
    for (const [index, head] of heads.entries()) git("update-ref", `refs/pull/${index + 1}/head`, head);
    const tips = await Promise.all([1, 2, 3, 4].map((pull) => fetch({ branches: ["main"], pull })));
    expect(tips.map(({ pull }) => pull)).toEqual([...heads, undefined]);
  });

  test("gets past a lock that a killed fetch left", async () => {
    const { commit, fetch, dataDir } = setUp();
    commit();
    await fetch({ branches: ["main"] });
    const refs = join(dataDir, "acme%2Finfra.git/refs/fetched");
    writeFileSync(join(refs, `${readdirSync(refs)[0]}.lock`), "");
    const next = commit();
    expect((await fetch({ branches: ["main"] })).branches.get("main")).toBe(next);
  });

  test("packs are joined now and then, and commits that no ref holds stay", async () => {
    const { commit, bring, fetch, mirror, dataDir } = setUp();
    const commits = [];
    for (const text of ["1", "2", "3"]) {
      commits.push(commit({ a: text }));
      await bring(commits.at(-1));
    }
    for (let round = 3; round < 50; round++) await fetch({});
    const packs = readdirSync(join(dataDir, "acme%2Finfra.git/objects/pack")).filter((name) => name.endsWith(".pack"));
    expect(packs).toHaveLength(1);
    expect(await Promise.all(commits.map((id) => mirror.has(id)))).toEqual([true, true, true]);
  });

  test("a shallow fetch leaves out the history, and stops at its limit", async () => {
    const { commit, fetch, mirror, dir } = setUp();
    const [first, second] = [commit({ a: "1" }), commit({ a: "2" })];
    const request = { cloneUrl: `file://${dir}`, shallow: { maxBytes: 2 ** 16 } };
    const large = commit({ a: randomBytes(2 ** 17) });
    await expect(fetch({ ...request, commits: [large] })).rejects.toThrow(TooLargeError);
    await fetch({ ...request, commits: [second] });
    expect([await mirror.has(first), await mirror.has(second), await mirror.has(large)]).toEqual([false, true, false]);
  });

  test("the token goes to the server and into no error or file", async () => {
    const token = "ghs_123_eyJhbGciOi.c2VjcmV0cGFydA.c2lnbmF0dXJl";
    const seen = [];
    const server = createServer((request, response) => {
      seen.push(request.headers.authorization);
      response.writeHead(500, { "content-type": "text/plain" }).end(`bad ${request.headers.authorization} ${token}`);
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => void server.close());
    const { fetch, dataDir } = setUp();
    const cloneUrl = `http://127.0.0.1:${server.address().port}/acme/infra.git`;
    const error = await fetch({ cloneUrl, token, branches: ["main"] }).catch((thrown) => thrown);

    expect(seen[0]).toBe(`Basic ${btoa(`x-access-token:${token}`)}`);
    expect(error).toBeInstanceOf(GitError);
    expect(error.stack).toContain("remote: bad Basic *** ***");
    const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map((file) => file.name).sort()).toEqual(["HEAD", "attributes"]);
  });

  test("the user's git config is not read", async () => {
    const { commit, fetch, dir } = setUp();
    const main = commit();
    const home = folderWith({ ".gitconfig": `[url "/nowhere"]\n\tinsteadOf = ${dir}\n` });
    vi.stubEnv("HOME", home).stubEnv("GIT_CONFIG_GLOBAL", join(home, ".gitconfig"));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await fetch({ branches: ["main"] })).branches.get("main")).toBe(main);
  });
});

describe("history", () => {
  test("no answer outlasts a missing commit or a removed mirror", async () => {
    const { commit, commitOn, bring, mirror, dataDir } = setUp();
    const start = commit({ a: "1" });
    const [base, head] = [commitOn(start, { b: "2" }), commitOn(start, { c: "3" })];
    await expect(mirror.merge(base, head)).rejects.toThrow(GitError);
    await bring(base, head);
    await mirror.merge(base, head);

    rmSync(dataDir, { recursive: true });
    await bring(base, head);
    const { tree } = await mirror.merge(base, head);
    expect([...(await mirror.tree(tree)).entries.keys()]).toEqual(["a", "b", "c"]);
  });

  test("merges, ancestry and changed paths", async () => {
    const { commit, commitOn, bring, mirror } = setUp();
    const start = commit({ "prod/a.tf": "a" });
    const base = commit({ "b.tf": "b" });
    const middle = commitOn(start, { "prod/a.tf": null, "dev/a.tf": "a" });
    const head = commit({ 'odd "\t\n ü.tf': "c" });
    await bring(base, head);

    const { tree } = await mirror.merge(base, head);
    const read = await (await mirror.tree(tree)).read(["b.tf", 'odd "\t\n ü.tf', "prod/a.tf"]);
    expect([...read].map(([path, bytes]) => `${path}=${String(bytes)}`)).toEqual(["b.tf=b", 'odd "\t\n ü.tf=c']);
    expect(await mirror.changedPaths(base, tree)).toEqual(["dev/a.tf", 'odd "\t\n ü.tf', "prod/a.tf"]);
    expect(Object.keys(await mirror.diff(base, head))).toEqual(["dev/a.tf", 'odd "\t\n ü.tf', "prod/a.tf"]);
    expect(await mirror.commitsBetween(base, head)).toEqual([middle, head]);
    expect([await mirror.isAncestor(start, head), await mirror.isAncestor(base, head)]).toEqual([true, false]);
    expect([await mirror.firstParent(head), await mirror.firstParent(start)]).toEqual([middle, undefined]);
  });

  test("a PR's attributes cannot resolve a conflict", async () => {
    const { commit, commitOn, bring, mirror } = setUp();
    const start = commit({ "a.tf": "1\n", ".gitattributes": "* merge=union\n" });
    const base = commit({ "a.tf": "2\n" });
    const head = commitOn(start, { "a.tf": "3\n" });
    await bring(base, head);
    expect(await mirror.merge(base, head)).toEqual({ conflicts: ["a.tf"] });
  });

  test("unrelated histories are the user's error, and unknown commits are not", async () => {
    const { git, commit, bring, mirror } = setUp();
    const base = commit({ a: "1" });
    git("checkout", "-q", "--orphan", "other");
    const head = commit({ a: "2" });
    await bring(base, head);
    await expect(mirror.merge(base, head)).rejects.toThrow(UserError);
    await expect(mirror.diff(base, head)).rejects.toThrow("shares no history");
    await expect(mirror.merge(base, "1".repeat(40))).rejects.toThrow(GitError);
    await expect(mirror.tree("--output=x")).rejects.toThrow("is not a git object id");
  });
});

describe("diff", () => {
  const block = (name, extra = "") => `resource "x" "${name}" {\n  a = 1\n  b = 2\n${extra}  c = 3\n  d = 4\n}\n\n`;
  const flag = "  force = true\n";

  test("a rebase over other lines of the same file keeps the digest, and any other edit changes it", async () => {
    const { commit, commitOn, bring, mirror } = setUp();
    const start = commit({ "a.tf": block("one") + block("two") });
    const moved = block("zero") + block("one").replace("a = 1", "a = 9");
    const base = commit({ "a.tf": moved + block("two") });
    const rebased = commit({ "a.tf": moved + block("two", flag) });
    const heads = [
      block("one") + block("two", flag),
      block("one", flag) + block("two"),
      block("one") + block("two").replace("  b", `${flag}  b`),
      block("one") + block("two", flag.replace("\n", " \n")),
      block("one") + block("two", flag.replace("\n", "\r\n")),
    ].map((text) => commitOn(start, { "a.tf": text }));
    await bring(rebased, ...heads);

    const digests = await Promise.all(heads.map(async (head) => (await mirror.diff(base, head))["a.tf"]));
    expect(await mirror.diff(base, rebased)).toEqual({ "a.tf": digests[0] });
    expect(new Set(digests).size).toBe(heads.length);
  });

  test("modes, binaries, symlinks and submodules count", async () => {
    const { dir, git, commit, commitOn, bring, mirror } = setUp();
    const start = commit({ a: "\0one", z: "last\n" });
    const staged = (mode, id) => {
      git("reset", "-q", "--hard", start);
      git("update-index", "--cacheinfo", `${mode},${id},a`);
      return git("commit-tree", "-p", start, "-m", "Change", git("write-tree"));
    };
    const blob = git("rev-parse", `${start}:z`);
    const heads = [commit({ a: "\0two" }), commitOn(start, { a: "\0three" }), commitOn(start, { a: null })];
    git("checkout", "-q", start);
    chmodSync(join(dir, "a"), 0o755);
    heads.push(commit(), staged("120000", blob), staged("160000", "1".repeat(40)), staged("160000", "2".repeat(40)));
    await bring(...heads);

    const diffs = await Promise.all(heads.map((head) => mirror.diff(start, head)));
    expect(diffs.map(Object.keys)).toEqual(heads.map(() => ["a"]));
    expect(new Set(diffs.map(({ a }) => a)).size).toBe(heads.length);
  });

  test("names that differ only in bytes that are not UTF-8 stay apart", async () => {
    const { dir, commit, bring, mirror } = setUp();
    const start = commit();
    for (const byte of [0xe8, 0xe9]) writeFileSync(Buffer.concat([Buffer.from(`${dir}/a`), Buffer.of(byte)]), "");
    const head = commit({ ["__proto__"]: "" });
    await bring(head);
    expect(Object.keys(await mirror.diff(start, head))).toEqual(["__proto__", "a\udce8", "a\udce9"]);
    const out = folderWith();
    await mirror.exportTree(head, out);
    expect(readdirSync(out, "latin1").sort()).toEqual(["__proto__", "a\xe8", "a\xe9"]);
  });
});

describe("exportTree", () => {
  test("writes what a clone would have, and runs no filter", async () => {
    const { dir, git, commit, bring, mirror } = setUp();
    const text = "$Id$ $Format:%H$\n";
    const attributes = "*.tf export-ignore export-subst ident eol=crlf filter=own\n";
    commit({
      "x/y/a.tf": text,
      "run.sh": "",
      ".gitattributes": attributes,
      ".gitconfig": '[filter "own"]\nsmudge=rev',
    });
    chmodSync(join(dir, "run.sh"), 0o755);
    symlinkSync("../elsewhere", join(dir, "link"));
    git("add", "run.sh", "link");
    git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},sub`);
    const head = git("commit-tree", "-m", "Change", git("write-tree"));
    await bring(head);

    const out = join(folderWith(), "new");
    const gaps = await mirror.exportTree(head, out);
    expect(gaps).toEqual([{ kind: "submodule", path: "sub", commit: "1".repeat(40), url: undefined }]);
    const id = git("rev-parse", `${head}:x/y/a.tf`);
    expect(readFileSync(join(out, "x/y/a.tf"), "utf8")).toBe(`$Id: ${id} $ $Format:%H$\r\n`);
    expect(statSync(join(out, "run.sh")).mode & 0o100).toBe(0o100);
    expect(readlinkSync(join(out, "link"))).toBe("../elsewhere");
    expect(() => readFileSync(join(out, "sub/not-fetched.tf"))).toThrow("ELOOP");
    await expect(mirror.exportTree(head, out)).rejects.toThrow("is not empty");
  });

  test("an LFS pointer cannot be read in place of its file, and one without the attribute is a plain file", async () => {
    const { commit, bring, mirror } = setUp();
    const oid = "a".repeat(64);
    const pointer = `version https://git-lfs.github.com/spec/v1\r\noid sha256:${oid}\r\nsize 12\r\n`;
    const files = { "a/x.bin": pointer, "a/plain.bin": "text", "b/x.bin": pointer };
    const head = commit({ ...files, "a/.gitattributes": "*.bin filter=lfs\n" });
    await bring(head);
    const out = folderWith();
    expect(await mirror.exportTree(head, out)).toEqual([
      { kind: "lfs", path: "a/x.bin", oid, sizeBytes: 12, isExecutable: false },
    ]);
    expect(() => readFileSync(join(out, "a/x.bin"))).toThrow("ELOOP");
    expect(["a/plain.bin", "b/x.bin"].map((path) => readFileSync(join(out, path), "utf8"))).toEqual(["text", pointer]);
  });

  test.each([
    { name: "as git writes it", text: '[submodule "a.b"]\n\tpath = x/sub\n\turl = ../lib.git\n', url: "../lib.git" },
    { name: "saved on Windows", text: '\ufeff[submodule "a"]\r\nURL = "../lib"\r\nPath = x/sub/\r\n', url: "../lib" },
    { name: "that does not parse", text: "[submodule\n", url: undefined },
    {
      name: "that includes a file",
      text: '[include]\npath = /etc/gitconfig\n[submodule "a"]\npath = x/sub\n',
      url: undefined,
    },
  ])("reads a .gitmodules $name", async ({ text, url }) => {
    const { git, commit, bring, mirror } = setUp();
    commit({ ".gitmodules": text });
    git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},x/sub`);
    const head = git("commit-tree", "-m", "Change", git("write-tree"));
    await bring(head);
    expect((await mirror.exportTree(head, folderWith())).map((gap) => gap.url)).toEqual([url]);
  });

  test.each([
    { name: "a .git folder", folder: ".GIT", says: "reserved name" },
    { name: "a parent folder", folder: "..", says: "reserved name" },
    { name: "a folder that is also a symlink", folder: "link", says: "twice" },
    { name: "an overlong name", folder: "n".repeat(300), says: "too long" },
  ])("refuses $name and writes nothing", async ({ folder, says }) => {
    const { git, feed, bring, mirror } = setUp();
    const outer = folderWith();
    const blob = feed(outer, "hash-object", "-w", "--stdin");
    const inner = feed(`100644 blob ${blob}\tconfig\n`, "mktree");
    const tree = feed(`120000 blob ${blob}\tlink\n040000 tree ${inner}\t${folder}\n`, "mktree");
    const head = git("commit-tree", "-m", "Change", tree);
    await bring(head);
    await expect(mirror.exportTree(head, join(outer, "out"))).rejects.toThrow(says);
    expect(readdirSync(outer)).toEqual([]);
  });

  test("refuses a small commit that expands past the size limit", async () => {
    const { git, feed, bring, mirror } = setUp();
    const blob = feed("x".repeat(2 ** 20), "hash-object", "-w", "--stdin");
    const copies = Array.from({ length: 1025 }, (_, index) => `100644 blob ${blob}\tf${index}\n`);
    const head = git("commit-tree", "-m", "Change", feed(copies.join(""), "mktree"));
    await bring(head);
    await expect(mirror.exportTree(head, folderWith())).rejects.toThrow("1024 MiB");
  });
});
