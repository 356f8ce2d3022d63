import fc from "fast-check";
import { expect, test } from "vitest";
import { globMatcher, isIncluded, pathRules } from "../../../src/core/paths/globs.ts";
import { isWithin } from "../../../src/core/paths/paths.ts";

test.each([
  { dir: ".", glob: "gcp/**", path: "gcp", want: true },
  { dir: ".", glob: "./gcp/", path: "gcp/a/.x", want: true },
  { dir: ".", glob: "gcp", path: "gcp2/x", want: undefined },
  { dir: ".", glob: "**/examples/**", path: "m/examples", want: true },
  { dir: "a", glob: "*.tf", path: "a/b/x.tf", want: undefined },
  { dir: "a", glob: "/{b,c}/*.tf", path: "c/x.tf", want: true },
  { dir: "a [old]", glob: "*.tf", path: "a [old]/x.tf", want: true },
  { dir: "a", glob: "../../**", path: "a/x.tf", want: undefined },
  { dir: "a", glob: "!../b/**", path: "b/x.tf", want: false },
])("$glob from $dir says $want of $path", ({ dir, glob, path, want }) => {
  expect(isIncluded(pathRules(dir, [glob]), path)).toBe(want);
});

test("the last glob that matches a name decides", () => {
  const matches = globMatcher(["main", "release-*", "!release-old"]);
  expect(["main", "release-1", "release-old", "dev"].filter(matches)).toEqual(["main", "release-1"]);
});

test("no glob, however malformed, throws or matches outside its base", () => {
  const globs = fc.string({ unit: fc.constantFrom(..."ab/.*?[]{}(),!\\+@|".split("")), maxLength: 10 });
  fc.assert(
    fc.property(globs, fc.constantFrom("a", "a/b", "b/a/b", "ab"), (glob, path) => {
      const strays = pathRules("a", [glob]).filter(({ base, matches }) => matches(path) && !isWithin(path, base));
      expect(strays).toEqual([]);
    }),
    { numRuns: 1000 },
  );
});
