import fc from "fast-check";
import { expect, test } from "vitest";
import { submoduleRepo } from "../../../src/core/roots/submodule-url.ts";

const parent = { name: "acme/infra", cloneUrl: "https://github.com/acme/infra.git" };

test.each([
  ["https://github.com/Acme/Lib.git", "acme/lib"],
  ["https://user:secret@www.GitHub.com/acme/lib/", "acme/lib"],
  ["git@github.com:other/lib.js.git", "other/lib.js"],
  ["org-12@github.com:/acme/lib", "acme/lib"],
  ["ssh://git@ssh.github.com:443/acme/lib.git", "acme/lib"],
  ["git://github.com/acme/lib", "acme/lib"],
  ["../lib.git", "acme/lib"],
  ["../../other/lib", "other/lib"],
  ["./lib", undefined],
  ["../..", undefined],
  ["https://gitlab.com/acme/lib.git", undefined],
  ["https://github.com.example.com/acme/lib", undefined],
  ["https://github.com@example.com/acme/lib", undefined],
  ["https://github.com:8443/acme/lib", undefined],
  ["https://github.com/acme/lib/tree/main", undefined],
  ["file://github.com/acme/lib", undefined],
  ["/srv/acme/lib", undefined],
  ["ext::sh -c id", undefined],
  ["--upload-pack=id", undefined],
])("%s names %s", (url, want) => {
  expect(submoduleRepo(url, parent)).toBe(want);
});

test("whatever the URL, only a plain name comes of it", () => {
  const pieces = fc.constantFrom(
    "https://",
    "git@",
    "github.com",
    ":",
    "/",
    "..",
    ".",
    "a",
    "%2f",
    "?",
    "#",
    "\n",
    "\\",
    ".git",
  );
  const starts = fc.constantFrom("", "../", "https://github.com/", "git@github.com:a/");
  fc.assert(
    fc.property(starts, fc.array(pieces, { maxLength: 6 }), (start, rest) => {
      const name = submoduleRepo(start + rest.join(""), parent) ?? "a/b";
      expect(new URL(`https://github.com/${name}`).pathname.split("/")).toEqual(["", ...name.split("/", 2)]);
    }),
    { numRuns: 2000 },
  );
});
