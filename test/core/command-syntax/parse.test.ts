import fc from "fast-check";
import { expect, test } from "vitest";
import { helpText } from "../../../src/commands/help.ts";
import { commands as known } from "../../../src/commands/index.ts";
import { parseCommands as parseWith } from "../../../src/core/command-syntax/parse.ts";

const parseCommands = (body, options?) => parseWith(body, known, options);
const plan = (...roots) => ({ name: "plan", roots });
const apply = (...roots) => ({ name: "apply", roots });
const said = (commands) => commands.map(({ name, reason, next }) => `${name}: ${reason.plain} ${next.plain}`);

test.each([
  { name: "any letter case", body: "/PLAN Gcp", want: [plan({ name: "Gcp" })] },
  { name: "CRLF and prose", body: "Thanks!\r\n/verify\r\nBye", want: [{ name: "verify", roots: [] }] },
  { name: "several, each once", body: "/plan\n/apply\n/Plan", want: [plan(), apply()] },
  { name: "a trailer below", body: "/plan\n\n<!-- linear:isThreadRoot -->", want: [plan()] },
  { name: "a trailer on the line", body: "/plan<!-- id --> <br><sub>Sent from my phone</sub>", want: [plan()] },
  { name: "a trailing entity", body: "/plan&nbsp;", want: [plan()] },
  { name: "a mail reply", body: "/plan\n-- \nBob\n\nOn Monday, Al wrote:\n> /apply", want: [plan()] },
  { name: "under a picture", body: '<img src="a.png">\n/plan', want: [plan()] },
  { name: "under a fold", body: "<details>\n\nlog\n\n</details>\n/plan", want: [plan()] },
  { name: "under a list", body: "- fixed the name\n/plan", want: [plan()] },
  { name: "after a hard break", body: "Done  \n/plan", want: [plan()] },
  { name: "a stray space and a BOM", body: "\ufeff /plan", want: [plan()] },
  {
    name: "commas, ticks and quotes",
    body: '/plan a_b_c, `b` "c d"',
    want: [plan({ name: "a_b_c" }, { name: "b" }, { name: "c d" })],
  },
  { name: "a root in HTML is not all roots", body: "/apply <code>gcp</code>", want: [apply({ name: "gcp" })] },
  { name: "directories", body: "/apply -d gcp --dir=aws", want: [apply({ dir: "gcp" }, { dir: "aws" })] },
  { name: "a workspace", body: "/plan gcp -w prod", want: [plan({ name: "gcp", workspace: "prod" })] },
  { name: "a drain", body: "/apply —drain gcp", want: [{ ...apply({ name: "gcp" }), drains: true }] },
  { name: "a pool's drain", body: "/apply-pool a --DRAIN", want: [{ name: "apply-pool", pools: ["a"], drains: true }] },
  { name: "pools", body: "/apply-pool a ci/b", want: [{ name: "apply-pool", pools: ["a", "ci/b"] }] },
  {
    name: "a placeholder is not all pools",
    body: "/apply-pool <POOL>",
    want: [{ name: "apply-pool", pools: ["<POOL>"] }],
  },
  {
    name: "the long form",
    body: "/leadline Apply gcp\n/leadline cancel",
    want: [apply({ name: "gcp" }), { name: "cancel" }],
  },
  { name: "help", body: "/leadline help\n/leadline\n/plan --help", want: [{ name: "help" }] },
  { name: "unlock", body: "/unlock", want: [{ name: "unlock", roots: [], freesState: false }] },
  {
    name: "a phone's dash",
    body: "/unlock gcp —state",
    want: [{ name: "unlock", roots: [{ name: "gcp" }], freesState: true }],
  },
  {
    name: "a waiver",
    body: "/waive gcp: Bob's fix, with -target",
    want: [{ name: "waive", root: { name: "gcp" }, reason: "Bob's fix, with -target" }],
  },
  {
    name: "a waiver by directory",
    body: "/waive -d gcp -w prod - by hand",
    want: [{ name: "waive", root: { dir: "gcp", workspace: "prod" }, reason: "by hand" }],
  },
])("commands: $name", ({ body, want }) => {
  expect(parseCommands(body)).toEqual(want);
});

test.each([
  "> /apply",
  "> He said\n/apply",
  "> [!NOTE]\n> /apply",
  "~~~\n/apply\n~~~",
  "````\n```\n/apply",
  "    /apply",
  "`/apply`",
  "Type `this\n/apply\nthere`",
  "`a\n/b` /apply",
  "<!--\n/apply\n-->",
  "See <!-- this\n/apply\n-->",
  "<div><!--\n\n/apply\n\n-->",
  '<div title="\n\n/apply\n\n">',
  "<blockquote>\n\n/apply\n\n</blockquote>",
  "<pre>\n/apply\n</pre>",
  "<code>\n\n/apply",
  "<details>\n\n/apply\n\n</details>",
  "![\n/apply\n](a.png)",
  '[a](b "\n/apply\n")',
  "[^1]: note\n/apply",
  "x&#10;/apply\n/apply-not",
  "- /apply applies",
  "1. Then type\n   /apply",
  "Please /apply",
  "\\/apply",
  "/plan/main.tf is wrong",
  "atlantis apply",
])("nothing in %j", (body) => {
  expect(parseCommands(body)).toEqual([]);
});

test("other bots' commands get no answer", () => {
  const others = `approve close label lint lock unblock unhold hold test retest pony cherry-pick verify-owners verified help
    lgtm cc uncc assign unassign area kind reopen retitle skip override milestone lifecycle play deadline`;
  expect(parseCommands(others.replace(/\s*(\S+)/g, "/$1\n"))).toEqual([]);
});

test.each([
  ["/apply-pools a", "/apply-pool"],
  ["/apply_pool", "/apply-pool"],
  ["/apply-nodepool", "/apply-pool"],
  ["/aply", "/apply"],
  ["/apply!", "/apply"],
  ["/paln", "/plan"],
  ["/plan-all", "/plan"],
  ["/ledline plan", "/leadline"],
])("%s gets a hint", (body, meant) => {
  expect(said(parseCommands(body))).toEqual([
    `hint: There is no command \`${body.split(" ")[0]}\`. Did you mean \`${meant}\`?`,
  ]);
});

test.each(
  [
    ["/apply -target=x", "`/apply` has no option `-target=x`. Write `/apply [ROOT…] [--drain] [--when-ready]`"],
    ["/plan --drain", "has no option `--drain`"],
    ["/plan --state", "has no option `--state`"],
    ["/plan -d", "`-d` needs a value"],
    ['/apply ""', "An argument is empty"],
    ["/apply -w prod", "A workspace needs a root"],
    ["/plan a -w x -w y", "`-w` is given twice"],
    ["/apply-pool -d gcp", "takes only pools"],
    ["/cancel gcp", "takes no arguments"],
    ["/waive gcp", "needs a root and then a reason"],
    ["/waive -d gcp", "needs"],
    ["/waive a,b by hand", "one root at a time"],
    ["/leadline aply", "Did you mean `/leadline apply`?"],
    ["/leadline constructor", "`/leadline help` lists the commands"],
    [Array.from({ length: 11 }, (_, index) => `/plan r${index}`).join("\n"), "more than 10 commands"],
    [`/plan ${"a ".repeat(3000)}`, "longer than 4000 characters"],
    [`${"- ".repeat(20_000)}x\n\n/plan`, "too deeply nested"],
  ].map(([body, says]) => ({ body, says })),
)("bad usage: $says", ({ body, says }) => {
  const [only, ...others] = said(parseCommands(body));
  expect(only).toMatch(/^invalid/);
  expect(only).toContain(says);
  expect(others).toEqual([]);
});

test.each([
  ["atlantis plan", [plan()]],
  ["`Atlantis apply -p ci`", [apply({ name: "ci" })]],
  ["atlantis apply -d gcp", [apply({ dir: "gcp", workspace: "default" })]],
  ["atlantis plan -w prod", [plan({ dir: ".", workspace: "prod" })]],
  [
    "atlantis unlock --dir gcp --workspace=prod",
    [{ name: "unlock", roots: [{ dir: "gcp", workspace: "prod" }], freesState: false }],
  ],
  [
    "atlantis plan -p ci -- -replace=a.b -replace='c.d[\"k\"]'",
    [{ ...plan({ name: "ci" }), replace: ["a.b", 'c.d["k"]'] }],
  ],
  [
    "/plan ci --replace `module.m[0].a.b[“x y”]` --reset",
    [{ ...plan({ name: "ci" }), replace: ['module.m[0].a.b["x y"]'], resets: true }],
  ],
  ["/plan —replace=a.b ci", [{ ...plan({ name: "ci" }), replace: ["a.b"] }]],
  ["atlantis help", [{ name: "help" }]],
  ["Atlantis plans this differently", []],
  ["> atlantis apply", []],
])("with Atlantis's commands on: %s", (body, want) => {
  expect(parseCommands(body, { atlantis: true })).toEqual(want);
});

test.each([
  ["atlantis plan -- -target=x", "nothing after `--`"],
  ["atlantis apply --auto-merge-disabled", "`--auto-merge-disabled`"],
  ["atlantis apply gcp", "`gcp` is not an option"],
  ["atlantis plan -p ci -d gcp", "`-p` cannot go with"],
  ["atlantis import a.b id", "does not run `atlantis import`"],
  ["atlantis state rm a.b", "does not run `atlantis state`"],
  ["atlantis apply -- -replace=a.b", "nothing after `--`"],
  ["atlantis plan -- -replace=a.b -destroy", "nothing after `--`"],
  ["/plan ci --replace", "needs a resource's address"],
  ["/plan ci --replace --reset", "needs a resource's address"],
  ["/plan ci --replace data.a.b", "`data.a.b` is not a resource's address"],
  ["/plan ci --replace module.m", "is not a resource's address"],
  ["/plan ci --replace a.b[k]", 'A key needs double quotes: `a.b["k"]`.'],
  ["/plan ci --replace module.m[0].a.b['k']", 'A key needs double quotes: `module.m[0].a.b["k"]`.'],
  ['/plan ci --replace a.b["${x}"]', "is not a resource's address"],
  ["atlantis import -d gcp 'a.b[\"k\"]' 'p/${x}\"'", 'import {\n  to = a.b["k"]\n  id = "p/$${x}\\""\n}'],
  ["atlantis import a.b", "Add an `import` block"],
  ["atlantis import }@all id", "`}@all` is not a resource's address"],
  [
    "atlantis state -p ci rm a.b module.m",
    "removed {\n  from = a.b\n  lifecycle { destroy = false }\n}\n\nremoved {\n  from = module.m\n",
  ],
  [
    "atlantis state rm a.b[0]",
    "moved {\n  from = a.b[0]\n  to   = a.b_released_1\n}\n\nremoved {\n  from = a.b_released_1\n",
  ],
  ["atlantis aply -d gcp", "Did you mean `atlantis apply`?"],
])("%s is refused by name", (body, says) => {
  expect(said(parseCommands(body, { atlantis: true }))).toEqual([expect.stringContaining(says)]);
});

test("the help names every command and gives none", () => {
  expect(helpText(known).markdown).toContain("| `/unlock [ROOT…] [--state]` | Releases");
  expect(helpText(known).markdown).not.toMatch(/^\//m);
});

const fragments = [
  "/apply",
  "/plan a",
  "\n",
  "\r\n",
  "\n\n",
  "> ",
  "`",
  "```",
  "<!--",
  "-->",
  "<p>",
  "- ",
  " ",
  "[",
  "](x)",
  "-d",
];
const comments = fc.array(fc.constantFrom(...fragments), { maxLength: 14 }).map((parts) => parts.join(""));

test("no comment gives a command once it is quoted or fenced", () => {
  fc.assert(
    fc.property(comments, (body) => {
      expect(parseCommands(body.replace(/^/gm, "> "))).toEqual([]);
      expect(parseCommands(`~~~\n${body}\n~~~`)).toEqual([]);
    }),
  );
});

test("a command that opens a comment stands, whatever follows", () => {
  fc.assert(
    fc.property(comments, (rest) => {
      expect(parseCommands(`/verify\n${rest}`)[0]).toEqual({ name: "verify", roots: [] });
    }),
  );
});
