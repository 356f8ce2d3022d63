import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { planCommand } from "../../../src/adapters/tofu/commands.ts";
import { discoverRoots } from "../../../src/adapters/repo-files/discover.ts";
import { parseAtlantisFile } from "../../../src/core/config/atlantis/file.ts";
import { parseLeadlineFile } from "../../../src/core/config/leadline-file.ts";
import { defaultConfig } from "../../../src/core/config/repo-config.ts";
import { planDocument } from "../../../src/core/plan/document.ts";
import { masker, maskerFor } from "../../../src/core/plan/mask.ts";
import { maskedDocument } from "../../../src/core/plan/masked-document.ts";
import { parsePlan } from "../../../src/core/plan/parse.ts";
import { judgeExit, readableOutput } from "../../../src/core/steps/ending.ts";
import { stepsFor } from "../../../src/core/steps/steps.ts";
import { planComment } from "../../../src/core/summary/comment.ts";
import { maxCommentBytes } from "../../../src/core/text/marker.ts";
import { empty, md } from "../../../src/core/text/text.ts";
import { markdown } from "../../../src/server/html/markdown.ts";
import { memoryTree } from "../../support/memory-tree.ts";
import "../../support/seed.ts";

const read = (yaml: string) => parseLeadlineFile(Buffer.from(yaml), "it");

describe("the config", () => {
  test.each(
    "PATH HOME ENV LD_PRELOAD https_proxy NO_PROXY SSL_CERT_FILE AWS_CA_BUNDLE GIT_SSH TF_CLI_ARGS TF_CLI_ARGS_plan TF_CLI_CONFIG_FILE TF_ENCRYPTION TF_WORKSPACE TF_DATA_DIR TF_LOG TF_REATTACH_PROVIDERS TF_TOKEN_example_com TG_TF_PATH TERRAGRUNT_TFPATH GOMEMLIMIT".split(
      " ",
    ),
  )("env cannot set %s", (name) => {
    expect(() => read(`roots: [{ dir: a, env: { ${name}: x } }]`)).toThrow(`roots[0].env.${name}\` is reserved`);
  });

  test.each([
    { yaml: "roots: [{ dir: a, vars: { zones: [a] } }]", want: "Put a list or a map in quotes" },
    { yaml: "roots: [{ dir: a, vars: { 'a=b': c } }]", want: "is not a name that a variable can have" },
    { yaml: 'roots: [{ dir: a, env: { A: "\\0" } }]', want: "null character" },
    { yaml: "steps: [{ name: a, run: x }, { name: a, run: y }]", want: "repeats the `name` `a`" },
    { yaml: "steps: [{ name: a, run: ' ' }]", want: "must not be empty" },
    { yaml: "steps: [{ name: a, run: x, when: apply }]", want: "cannot be `apply`" },
    { yaml: "steps: [{ name: a, run: tofu init && A=1 terraform -chdir=x apply }]", want: "plans or applies" },
    { yaml: "steps: [{ name: a, run: terragrunt run --all -- plan }]", want: "plans or applies" },
  ])("$yaml is refused", ({ yaml, want }) => {
    expect(() => read(yaml)).toThrow(want);
  });

  test("values are as typed, through aliases too, and a root without any has no such keys", () => {
    const { roots } = read(`roots:
      - { dir: a, vars: &all { version: 1.10, account: 012345678901, on: True } }
      - { dir: b, env: { <<: *all, TF_VAR_x: "", AWS_REGION: eu } }
      - { dir: c, vars: {} }`);
    const all = { version: "1.10", account: "012345678901", on: "True" };
    expect(roots.map(({ vars, env }) => ({ vars, env }))).toEqual([
      { vars: all },
      { env: { ...all, TF_VAR_x: "", AWS_REGION: "eu" } },
      {},
    ]);
  });

  test("vars come after the var files, and before the workspace's file that Atlantis adds", async () => {
    const config = parseAtlantisFile(Buffer.from("version: 3\nprojects: [{ dir: a }]"), "it", defaultConfig);
    const listed = config.roots.map((root) => ({ ...root, varFiles: ["one.tfvars"], vars: { a: "b=c" } }));
    const tree = memoryTree({ "a/main.tf": "", "a/env/default.tfvars": "" });
    const [root] = (await discoverRoots(tree, { ...config, roots: listed })).roots;
    const args = planCommand(root, "plan", { providers: [], patient: [] }).filter((arg) => arg.startsWith("-var"));
    expect(args).toEqual(["-var-file=one.tfvars", "-var=a=b=c", "-var-file=env/default.tfvars"]);
  });

  test("a root gets the steps that name it or its directory, those before the plan first", () => {
    const config = read(`steps:
      - { name: late, run: echo tofu plan, when: after-plan }
      - { name: named, run: x, roots: [web] }
      - { name: globbed, run: x, roots: ["live/**", "!live/dev/"] }`);
    const namesFor = (name, dir) => stepsFor(config, { name, dir }).map((step) => step.name);
    expect(namesFor("web", "live/prod")).toEqual(["named", "globbed", "late"]);
    expect(namesFor("live/dev", "live/dev")).toEqual(["late"]);
  });
});

test.each([
  { exitCode: 0, output: "resource x not found\nError: key: not found", state: "passed" },
  { exitCode: 2, output: "", state: "failed" },
  { exitCode: 0, output: "sh: 1: checkov: not found", state: "unfinished", says: "`checkov` is not in the sandbox" },
  { exitCode: 0, output: "./a.sh: line 3: jq: command not found", state: "unfinished", says: "`jq` is not" },
  { exitCode: 127, output: "/usr/bin/env: ‘ruby’: No such file or directory", state: "unfinished", says: "`ruby`" },
  { exitCode: 127, output: "sh: 1: ./new.sh: not found", state: "unfinished", says: "merge it there first" },
  { exitCode: 0, output: "grep: /out/plan.json: No such file or directory", state: "unfinished", says: "after-plan" },
  { exitCode: 0, output: "open /out/steps-get-no-plan-file: no\nsuch file", state: "unfinished", says: "SHOWFILE" },
  { exitCode: 0, output: "SHOWFILE=/out/plan.json", state: "passed" },
  { exitCode: 126, output: "", state: "unfinished", says: "not executable" },
])("exit $exitCode with $output is $state", ({ exitCode, output, state, says }) => {
  const notes = says ? [expect.objectContaining({ plain: expect.stringContaining(says) })] : [];
  expect(judgeExit(exitCode, output)).toEqual({ state, notes });
});

test("colours neither show nor hide a secret from the mask", () => {
  const raw = "\u001b[31mkey\u001b[0m hunter2-\u001b[1mhunter2\r\n";
  expect(readableOutput(raw, masker(["hunter2-hunter2"]))).toBe("key (sensitive)");
});

describe("the plan that a step gets", () => {
  const json = readFileSync("test/fixtures/plans/secrets.json");
  const plan = parsePlan(json);

  test("is still a plan, with the same changes and none of its secrets", () => {
    const masked = JSON.stringify(maskedDocument(planDocument(json), maskerFor(plan)));
    const long = plan.secrets.filter((secret) => secret.length >= 8);
    expect(long.length).toBeGreaterThan(3);
    expect(long.filter((secret) => masked.includes(JSON.stringify(secret).slice(1, -1)))).toEqual([]);
    const outline = ({ changes }) => changes.map(({ type, name, action }) => [type, name, action]);
    expect(outline(parsePlan(masked))).toEqual(outline(plan));
  });

  test("hides a short secret where it is marked, and no secret hides an action", () => {
    const change = { actions: ["delete"], before: { pin: 7, size: 7 }, before_sensitive: { pin: true } };
    const document = {
      variables: { pin: { value: 7 }, size: { value: 7 } },
      resource_changes: [{ type: "delete", change }],
      prior_state: { format_version: "1.0", values: { outputs: { pin: { sensitive: true, value: 7 } } } },
      configuration: { root_module: { variables: { pin: { sensitive: true, default: 7 } } } },
    };
    const masked = maskedDocument(document, masker(["delete"]));
    expect(masked).toMatchObject({
      variables: { size: { value: 7 } },
      resource_changes: [{ type: "delete", change: { actions: ["delete"], before: { size: 7 } } }],
    });
    expect(JSON.stringify(masked).match(/7/g)).toHaveLength(2);
  });

  test.each(["identity", "before_identity", "after_identity"])("hides a secret name in a resource's %s", (key) => {
    expect(maskedDocument({ [key]: { name: "hunter2" } }, masker(["hunter2"]))).toEqual({
      [key]: { name: "(sensitive)" },
    });
  });
});

describe("the comment", () => {
  const step = (output, state = "failed") => ({ name: "lint", key: "", blocks: true, state, output, notes: [] });
  const commentOn = (steps, roots = 1) =>
    planComment({
      roots: Array.from({ length: roots }, (_, at) => ({ name: `r${at}`, state: "failed", error: md`No.`, steps })),
      opening: [],
      footer: empty,
    });

  test("shows any output as text", () => {
    const piece = fc.constantFrom("```", "\n", "/approve", "@alice", "</details>", "<!--", "[a](b)", "\r", "~~~", " ");
    fc.assert(
      fc.property(fc.array(piece), fc.constantFrom("passed", "failed"), (pieces, state) => {
        const text = commentOn([step(`x${pieces.join("")}`, state)]);
        const outside = markdown(text).markup.replace(/<pre>.*?<\/pre>/s, "");
        expect(outside).not.toMatch(/approve|alice|href/);
        expect(outside).toContain("lint");
        expect(text.markdown).not.toMatch(/^\/|<!--/m);
      }),
    );
  });

  test.each([1, 40])("fits the most steps and output in %i roots, and keeps a failure before a pass", (roots) => {
    const passed = Array.from({ length: 199 }, () => step("\u0001".repeat(4000), "passed"));
    const { markdown: text } = commentOn([...passed, step("the cause")], roots);
    expect(Buffer.byteLength(text)).toBeLessThan(maxCommentBytes);
    expect(text).toContain("the cause");
  });
});
