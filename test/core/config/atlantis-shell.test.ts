import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseAtlantisFile } from "../../../src/core/config/atlantis/file.ts";
import { isFixed, parseScript, quoted, splitArguments, wordsOf } from "../../../src/core/config/atlantis/shell.ts";
import { defaultConfig } from "../../../src/core/config/repo-config.ts";

const variables = { WORKSPACE: "prod", SPACED: "a b", EMPTY: "", STAR: "*" };
const glued = (pieces, maxLength) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: "max" }).map((parts) => parts.join(""));
const expansions = ["$WORKSPACE", "${WORKSPACE}", "$SPACED", "$EMPTY", "$STAR", "$UNSET"];
const marks = "ab1=-/.,:#~*?[]{}!é$".split("");
const word = fc
  .array(
    fc.oneof(
      glued([...marks, ...expansions, "\\ ", "\\\\", "\\'", '\\"', "\\$", "\\a", "\\\n"], 3),
      glued([...marks, ...expansions, " ", '"', "\\", "\n", ";"], 3).map((text) => `'${text}'`),
      glued([...marks, ...expansions, " ", "'", '\\"', "\\\\", "\\$", "\\a", "\\\n", "\n"], 3).map(
        (text) => `"${text}"`,
      ),
    ),
    { maxLength: 3 },
  )
  .map((parts) => parts.join(""));
const line = fc.array(word, { maxLength: 3 }).map((words) => words.join(" "));

/** The arguments that a real shell makes of each line. */
function bySh(lines) {
  const show = 'show() { for word; do printf "%s\\1" "$word"; done; printf "\\2"; }';
  const input = [show, ...lines.map((each) => `show ${each}\n`)].join("\n");
  const output = execFileSync("/bin/sh", { input, env: variables, cwd: tmpdir() }).toString();
  return output
    .split("\x02")
    .slice(0, -1)
    .map((words) => words.split("\x01").slice(0, -1));
}

test("the words of a command that count as fixed are those that sh gives", () => {
  const read = fc.sample(line, 4000).flatMap((text) => {
    const [only, second] = parseScript(`show ${text}\n`) ?? [];
    const words = only && !second && wordsOf(only.command, new Map(Object.entries(variables))).slice(1);
    return words && words.every(isFixed) ? [{ text, words }] : [];
  });
  const real = bySh(read.map(({ text }) => text));
  expect(read.length).toBeGreaterThan(1000);
  expect(read).toEqual(read.map(({ text }, at) => ({ text, words: real[at] })));
});

const value = fc.oneof(glued([...marks, ...expansions, ..." '\"\\\n;&|<>()`".split("")], 8), fc.string());

test("a quoted value is itself, to sh and to the reader of extra_args", () => {
  const values = fc.sample(value, 500);
  const want = values.map((each) => [each]);
  expect(bySh(values.map(quoted))).toEqual(want);
  expect(values.map((each) => splitArguments(quoted(each), new Map()))).toEqual(want);
});

function project(steps) {
  const file = { version: 3, projects: [{ dir: "a", workflow: "w" }], workflows: { w: { plan: { steps } } } };
  const { roots, steps: checks } = parseAtlantisFile(Buffer.from(JSON.stringify(file)), "atlantis.yaml", defaultConfig);
  return { ...roots[0], checks };
}

test("a -var keeps its value in every spelling", () => {
  const spellings = [
    (pair) => ({ plan: { extra_args: ["-var", quoted(pair)] } }),
    (pair) => ({ plan: { extra_args: [`--var=${quoted(pair)}`] } }),
    (pair) => ({ plan: { extra_args: [`-var ${quoted(pair)}`] } }),
    (pair) => ({ run: `terraform plan -var ${quoted(pair)} -out $PLANFILE` }),
    (pair) => ({ run: `tofu plan -out=$PLANFILE ${quoted(`-var=${pair}`)}` }),
  ];
  fc.assert(
    fc.property(value, fc.constantFrom(...spellings), (text, spell) => {
      expect(project([spell(`x=${text}`)]).vars).toEqual({ x: text });
    }),
    { numRuns: 300 },
  );
});

test("a command that is not known refuses the project, wherever it stands", () => {
  const around = fc.constantFrom(
    ...[
      ["% && tflint", "tflint || %", "echo a; %", "echo a\n%", "tflint | %", "( % )", "{ %; }", "! %"],
      ['echo "$( % )"', "echo ${A:-$( % )}", "A=$( % ) tflint", "cat <( % )", "cat <<EOF\n$( % )\nEOF\n"],
      ["if %; then tflint; fi", "for a in b; do %; done", "case a in a) %;; esac", "terraform init && %"],
      ["terraform init --log-level=$( % )", "terraform init | grep -v $( % )", "export A=$( % )", "echo $(( $( % ) ))"],
    ].flat(),
  );
  fc.assert(
    fc.property(fc.array(around, { maxLength: 3 }), fc.constantFrom("./edit", "echo `./edit`"), (layers, inner) => {
      const run = layers.reduce((script, layer) => layer.replace("%", () => script), inner);
      expect(project([{ run }, "plan"]).refusal?.plain).toContain("is refused");
    }),
    { numRuns: 200 },
  );
});

test("any text gives a project or a refusal, and no placeholder gets out", () => {
  const pieces = ["terraform ", "terragrunt ", "plan ", "init ", "tflint ", "echo ", "export ", "-var ", "-out ", "x="];
  const text = glued([...pieces, "$PLANFILE", "$DIR", "$PULL_NUM", ..." \n\0'\"`$(){}<>|&;\\#".split("")], 10);
  const step = text.chain((each) =>
    fc.constantFrom(
      [{ run: each }, "plan"],
      [{ run: `terraform plan -out $PLANFILE ${each}` }],
      [{ plan: { extra_args: [each] } }],
      [{ env: { name: "A", command: `echo ${each}` } }, "plan"],
    ),
  );
  fc.assert(
    fc.property(step, (steps) => {
      expect(JSON.stringify(project(steps))).not.toContain("\\u0000");
    }),
    { numRuns: 300 },
  );
});
