import fc from "fast-check";
import { expect, test } from "vitest";
import { needsGap, stepTree } from "../../../src/core/steps/files.ts";
import { refuseUnseenCode } from "../../../src/core/steps/unseen.ts";
import "../../support/seed.ts";

/** `a -> b` is a symbolic link. */
function layout(paths: string[]) {
  const pairs = paths.map((path) => path.split(" -> "));
  return {
    entries: new Map(pairs.map(([path, target]) => [path, { kind: target ? "symlink" : "file", sizeBytes: 1 }])),
    links: new Map(pairs.filter(([, target]) => target)),
  };
}

function sourceOf(path, { run = "check", files = [], dir = "app", pull = [path], standing = pull }) {
  const tree = stepTree({ run, files, dir }, layout(pull), layout(standing));
  return Object.keys(tree).find((source) => tree[source].includes(path)) ?? "absent";
}

test.each([
  { path: "app/main.tf", want: "fromPull" },
  { path: "app/main.tf", run: "tofu fmt -check main.tf", want: "fromPull" },
  { path: "app/.terraform.lock.hcl", want: "fromPull" },
  { path: "app/values.yaml", want: "fromPull" },
  { path: "root.hcl", want: "fromPull" },
  { path: ".infra/app/user.tpl", dir: ".infra/app", want: "fromPull" },
  { path: ".tflint.hcl", want: "fromDefault" },
  { path: "app/.tflint.hcl", standing: [], want: "absent" },
  { path: "app/.tflint.d/plugins/tflint-ruleset-x", standing: [], want: "absent" },
  { path: "app/trivy.yaml", standing: [], want: "absent" },
  { path: "ci/check.sh", pull: [], standing: ["ci/check.sh"], want: "fromDefault" },
  { path: "app/Makefile", want: "fromDefault" },
  { path: "app/start.sh", standing: [], want: "blanks" },
  { path: "app/check.sh", run: "sh check.sh", standing: [], want: "absent" },
  { path: "ci/lint.yml", run: "lint --config=../ci/lint.yml", want: "fromDefault" },
  { path: "ci/lint.yml", run: 'lint -c "/repo/ci/lint.yml"', want: "fromDefault" },
  { path: "app/lint.yml", run: 'lint -c "$DIR"/lint.yml', want: "fromDefault" },
  { path: "app/my rules.yml", run: "lint -c 'my rules.yml'", want: "fromDefault" },
  { path: "common.env", want: "fromDefault" },
  { path: "ci/common.conf", run: "sh ../ci/check.sh", want: "fromDefault" },
  { path: "ci/a.conf", run: "ci/a.sh", pull: ["app/ci -> ../ci", "ci/a.sh", "ci/a.conf"], want: "fromDefault" },
  { path: "ci/rules/new.yml", run: "/repo/ci/check.py", standing: [], want: "absent" },
  { path: "ci/rules", run: "../ci/a.sh", pull: ["ci/rules -> ../mine", "mine/a.yml"], standing: [], want: "absent" },
  { path: "ci/main.tf", run: "sh ../ci/check.sh", want: "fromPull" },
  { path: "app/values.yaml", run: "sh check.sh ../check.sh", want: "fromPull" },
  { path: "ci/checks/README.sh", standing: [], want: "blanks" },
  { path: "app/OWNERS", want: "fromPull" },
  { path: "Taskfile.yml", want: "fromDefault" },
  { path: "rules/one.yml", files: ["rules"], want: "fromDefault" },
  { path: "rules/new.yml", files: ["rules"], standing: [], want: "absent" },
  { path: "app/start.sh", run: "shellcheck start.sh", files: ["!app/*.sh"], want: "fromPull" },
  { path: "shared/lint.hcl", pull: ["app/.tflint.hcl -> ../shared/lint.hcl", "shared/lint.hcl"], want: "fromDefault" },
  { path: "rules/one.yml", pull: ["app/.lint -> ../rules", "rules/one.yml"], want: "fromDefault" },
  { path: "app/.lint", pull: ["app/.lint -> ../rules", "rules/one.yml"], want: "fromDefault" },
  { path: "ci", pull: ["ci -> mine", "mine/check.sh"], standing: ["ci/check.sh"], want: "absent" },
  { path: "app/ci", pull: ["app/ci -> ../ci", "ci/check.sh"], want: "fromDefault" },
  { path: "app/modules", pull: ["app/modules -> ../lib", "lib/main.tf", "lib/up.sh"], want: "fromPull" },
  { path: "vendor/main.tf", standing: ["vendor -> vendor"], want: "fromPull" },
])("$path is $want ($run $files $pull $standing)", ({ path, want, ...rest }) => {
  expect(sourceOf(path, rest)).toBe(want);
});

function adding(
  added: string[],
  kept = ["app/main.tf", "app/.keep", "app/old.tf -> .keep", "app/ci -> ../ci", "ci/a.sh"],
) {
  const step = { run: "check", files: [], dir: "app" };
  const pull = layout([...kept.filter((path) => !added.some((one) => one.startsWith(`${path}/`))), ...added]);
  return () => refuseUnseenCode(step, pull, layout(kept), stepTree(step, pull, layout(kept)));
}

test.each([
  ["app/more.tf -> more.sh", "app/more.sh"],
  ["app/more.tf -> .keep"],
  ["app/more.tf -> .hop", "app/.hop -> more.txt", "app/more.txt"],
  ["app/more.tf -> /repo/app/more.sh", "app/more.sh"],
  ["app/prices.json -> ../../outside"],
  ["app/.module -> ../lib", "lib/main.tf"],
  ["app/.keep/main.tf"],
])("a step is not run on a tree that would hide %s from it", (...added) => {
  expect(adding(added)).toThrow(`\`${added[0]?.split(" ")[0]}\``);
});

test.each([
  ["app/more.tf -> ../lib/main.tf", "lib/main.tf"],
  ["app/module -> ../lib", "lib/main.tf", "lib/up.sh"],
  ["app/.tflint.hcl -> ../ci/a.sh"],
  ["vendor -> vendor", "app/more.tf -> ../vendor/main.tf"],
  ["app/.module/main.tf"],
])("%s hides nothing from a step", (...added) => {
  expect(adding(added)).not.toThrow();
});

test("of the default branch's submodules and LFS files, only those that a step may use are fetched", () => {
  const step = { run: "sh ../tools/lint.sh", files: ["rules/*.yml"], dir: "app" };
  const gaps = ["tools", "rules", "vendor", "big.zip", "ci/lint.jar", ".lint"];
  expect(gaps.filter((gap) => needsGap(step, gap))).toEqual(["tools", "rules", "ci/lint.jar", ".lint"]);
});

test("whatever a PR does, a step has the default branch's files, and no path that lies in a file", () => {
  const standing = ["app/main.tf", "app/.tflint.hcl -> ../ci/lint.yml", "ci/lint.yml", "ci/check.sh"];
  const name = fc.constantFrom("app", "ci", "main.tf", ".tflint.hcl", "lint.yml", "check.sh", "other");
  const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const entries = fc.uniqueArray(fc.tuple(path, fc.option(path)), { selector: ([own]) => own });
  const liesInAnother = (one, all) => all.some((other) => one.startsWith(`${other}/`));
  fc.assert(
    fc.property(entries, (drawn) => {
      const sound = drawn.filter(
        ([own]) =>
          !liesInAnother(
            own,
            drawn.map(([other]) => other),
          ),
      );
      const pull = layout(sound.map(([own, target]) => (target ? `${own} -> ${target}` : own)));
      const tree = stepTree({ run: "../ci/check.sh", files: [], dir: "app" }, pull, layout(standing));
      const all = Object.values(tree).flat();
      expect(tree.fromDefault.toSorted()).toEqual(["app/.tflint.hcl", "ci/check.sh", "ci/lint.yml"]);
      expect(new Set(all).size).toBe(all.length);
      expect(all.filter((one) => liesInAnother(one, all))).toEqual([]);
      expect(tree.fromPull.filter((one) => /(check\.sh|\.tflint\.hcl)$/.test(one))).toEqual([]);
    }),
  );
});
