import { existsSync, globSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { subcommands } from "../../src/cli/dispatch.ts";
import { operatorSchema } from "../../src/clouds/index.ts";
import { commands } from "../../src/commands/index.ts";
import { parseLeadlineFile } from "../../src/core/config/leadline-file.ts";
import { repoSchema } from "../../src/core/config/repo-schema.ts";
import { parseYamlFile } from "../../src/core/config/yaml.ts";
import { blocksOf, pages, textOf } from "../support/manual.ts";

const repoKeys = keysOf(z.toJSONSchema(repoSchema, { io: "input" }));
const operatorKeys = keysOf(z.toJSONSchema(operatorSchema, { io: "input" }));
const source = globSync("{src,scripts,bench,test/support,test/e2e}/**/*.ts")
  .map((path) => readFileSync(path, "utf8"))
  .join("\n");
const helps = Object.fromEntries(
  await Promise.all(Object.entries(subcommands).map(async ([name, { load }]) => [name, (await load()).help])),
);

/** Other systems' files, by a top-level key. */
const foreignYaml = [
  "spec",
  "approvers",
  "aliases",
  "filters",
  "version",
  "external_plugins",
  "tide",
  "branch-protection",
];
const otherSlashes = [
  "/approve /remove-approve /hold /unhold /remove-hold", // read, but not commands of ours
  "/lgtm /help /override /skip /test /retest /ok-to-test", // Prow's
  "/apply-pools", // the example of a near miss
  "/healthz /readyz /metrics /prow /graphql /data /repo /tmp /proc /usr /providers", // routes and folders
].flatMap((group) => group.split(" "));

const examples = pages.flatMap((page) =>
  blocksOf(page, "yaml", "yml").map(({ value }, index) => ({
    name: `YAML example ${index + 1} in ${page.path}`,
    bytes: Buffer.from(value),
    keys: Object.keys(parse(value)),
  })),
);
const isOperators = ({ keys }) => keys.some((key) => operatorKeys.includes(key));
const isRepos = (example) => !isOperators(example) && !example.keys.some((key) => foreignYaml.includes(key));

describe.each([
  {
    file: "the operator's file",
    ours: examples.filter(isOperators),
    read: (bytes) => parseYamlFile(bytes, { file: "it", schema: operatorSchema }),
  },
  { file: "leadline.yml", ours: examples.filter(isRepos), read: (bytes) => parseLeadlineFile(bytes, "it") },
])("examples of $file", ({ ours, read }) => {
  test("there are some, and a wrong one would be noticed", () => {
    expect(ours).not.toEqual([]);
    expect(() => read(Buffer.concat([ours[0].bytes, Buffer.from("\nno_such_key: 1\n")]))).toThrow("no_such_key");
  });

  test.each(ours)("$name is valid", ({ bytes }) => {
    expect(() => read(bytes)).not.toThrow();
  });
});

describe.each(pages)("$path", (page) => {
  const spans = spansOf(page);
  const commandLines = [...spans, ...blocksOf(page, "sh", "console").flatMap(({ value }) => value.split("\n"))];

  test("each relative link leads to a file, and to a heading in it", () => {
    const links = page.nodes.flatMap(({ url }) => (url && !URL.canParse(url) ? [url] : []));
    const isBroken = (link) => {
      const [file, anchor] = link.split("#");
      const path = file ? join(dirname(page.path), file) : page.path;
      const target = pages.find((other) => other.path === path);
      return !existsSync(path) || (anchor && target && !anchorsOf(target).includes(anchor));
    };
    expect(links.filter(isBroken)).toEqual([]);
  });

  test("each subcommand and flag exists", () => {
    const uses = commandLines.flatMap((line) => [
      ...line.matchAll(/(?:^|[|&(] ?|bin\/|-- )leadline ([a-z]+)([^|&#]*)/g),
    ]);
    const isUnknown = ([, name, rest]) =>
      !helps[name] || rest.match(/--[a-z-]+/g)?.some((flag) => !`${helps[name]} --help`.includes(flag));
    expect(uses.filter(isUnknown).map(([use]) => use)).toEqual([]);
  });

  test("each slash command exists", () => {
    const names = spans.flatMap((span) => span.match(/^\/[a-z-]+(?= |$)/) ?? []);
    const ours = commands.map(({ usage }) => usage.split(" ")[0]);
    expect(names.filter((name) => !ours.includes(name) && !otherSlashes.includes(name))).toEqual([]);
  });

  test("each nested key, limit and variable exists", () => {
    const known = [...repoKeys, ...operatorKeys];
    const nested = spans.flatMap(
      (span) => span.match(/^(?:limits|trusted|approval|companions|drift)\.(?!ts)\w+/) ?? [],
    );
    const limits = spans.filter((span) => /^[a-z_]+_(minutes|mb|days)$/.test(span)).map((name) => `limits.${name}`);
    expect([...nested, ...limits].filter((key) => !known.includes(key))).toEqual([]);
    expect((page.text.match(/\bLEADLINE_[A-Z_]+/g) ?? []).filter((name) => !source.includes(name))).toEqual([]);
  });
});

test.each([
  { paths: ["docs/configuration.md", "docs/steps.md"], keys: repoKeys },
  { paths: ["docs/credentials.md", "docs/aws.md"], keys: operatorKeys },
])("the tables in $paths hold every key of its file, and no other", ({ paths, keys }) => {
  const tables = pages
    .flatMap(({ path, nodes }) => (paths.includes(path) ? nodes : []))
    .filter(({ type }) => type === "table");
  const rows = tables
    .filter(({ children }) => textOf(children[0].children[0]) === "Key")
    .flatMap(({ children }) => children);
  const listed = rows.flatMap(({ children: [cell] }) => spansOf({ nodes: cell.children }));
  const leaf = (key) => key.split(".").at(-1);
  const parents = keys.flatMap((key) => key.split(".").slice(0, -1));
  const leaves = (some) => new Set(some.map(leaf).filter((key) => !parents.includes(key)));
  expect(leaves(listed)).toEqual(leaves(keys));
});

test("every subcommand, slash command and variable is documented", () => {
  const everything = pages.map(({ text }) => text).join("\n");
  const variables = globSync("src/{cli,server,worker,runs,commands,adapters,forges,clouds}/**/*.ts").flatMap(
    (path) => readFileSync(path, "utf8").match(/(?<=env\.)LEADLINE_[A-Z_]+/g) ?? [],
  );
  const wanted = [
    ...Object.keys(subcommands).map((name) => `leadline ${name}`),
    ...commands.map(({ usage }) => `\`${usage.replace(/ [[A-Z].*/, "")}`),
    ...variables,
  ];
  expect(wanted.filter((name) => !everything.includes(name))).toEqual([]);
});

test("the README leads to every page, and so does each message that names one", () => {
  const readme = readFileSync("README.md", "utf8");
  expect(globSync("docs/*.md").filter((path) => !readme.includes(path))).toEqual([]);
  const named = source.match(/(?<=")docs\/[\w-]+\.md/g).map((path) => basename(path));
  expect(named.filter((name) => !existsSync(join("docs", name)))).toEqual([]);
});

/** Every key of a JSON Schema, such as `limits.memory_mb`. */
function keysOf(schema, prefix = "") {
  const alternatives = [schema.items, ...(schema.oneOf ?? []), ...(schema.anyOf ?? [])].filter(Boolean);
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, inner]) => [
      prefix + key,
      ...keysOf(inner, `${prefix}${key}.`),
    ]),
    ...alternatives.flatMap((inner) => keysOf(inner, prefix)),
  ];
}

function spansOf({ nodes }) {
  return nodes.filter(({ type }) => type === "inlineCode").map(({ value }) => value);
}

/** As GitHub makes them. */
function anchorsOf({ nodes }) {
  const titles = nodes.filter(({ type }) => type === "heading").map((node) => textOf(node).toLowerCase());
  return titles.map((title) => title.replace(/[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-"));
}
