import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { bullets, fence, table } from "../../../src/core/text/blocks.ts";
import { marker, markerAttribute } from "../../../src/core/text/marker.ts";
import { nearest } from "../../../src/core/text/nearest.ts";
import { md, prose, series } from "../../../src/core/text/text.ts";

const pieces = ["`", "```", "\n", "\r", "|", "\\", " ", "@alice", "#1", "/approve", "<!-- leadline:plan -->", "<b>"];
const more = [
  "*",
  "_",
  "[a](b)",
  "www.example.com",
  "\u202e",
  "\u001b",
  "1.",
  "a",
  "é",
  "- ",
  "&amp;",
  "GH-1",
  ".,",
  "www",
];
const hostile = fc.array(fc.constantFrom(...pieces, ...more)).map((parts) => parts.join(""));

const parse = (text) => fromMarkdown(text.markdown, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
const nodes = (node) => [node, ...(node.children ?? []).flatMap(nodes)];

function expectInert(text, allowedTypes) {
  for (const node of nodes(parse(text))) {
    expect(["root", ...allowedTypes]).toContain(node.type);
    if (node.type === "text") expect(node.value).not.toMatch(/[@#]|GH-\d/);
  }
  expect(text.markdown).not.toMatch(/^\/|<!--|[\r\u001b\u202e]/m);
}

test("whatever goes into md stays inline code", () => {
  fc.assert(
    fc.property(hostile, hostile, (a, b) => expectInert(md`See ${a}${b}.`, ["paragraph", "text", "inlineCode"])),
  );
});

test("prose is only words and code", () => {
  fc.assert(fc.property(hostile, (value) => expectInert(prose(value), ["paragraph", "text", "inlineCode"])));
});

test.each([
  { said: "Invalid name., badRequest", want: "Invalid name., badRequest" },
  { said: "Invalid a_b., badRequest", want: "Invalid `a_b`., badRequest" },
  { said: "RequestID: , api error", want: "RequestID: , api error" },
])("prose keeps mere punctuation out of code: $said", ({ said, want }) => {
  expect(prose(said).markdown).toBe(want);
});

test("nothing leaves a fence, even in a list", () => {
  fc.assert(
    fc.property(hostile, (value) => {
      expectInert(fence(value), ["code"]);
      expectInert(bullets([fence(value)]), ["list", "listItem", "code"]);
    }),
  );
});

test("a table keeps its cells", () => {
  fc.assert(
    fc.property(hostile, hostile, (a, b) => {
      const text = table([md`A`, md`B`], [[md`${a}`, md`${b}`]]);
      expectInert(text, ["table", "tableRow", "tableCell", "text", "inlineCode"]);
      expect(nodes(parse(text)).filter((node) => node.type === "inlineCode")).toHaveLength(2);
    }),
  );
});

test.each([
  { items: ["a"], want: "`a`" },
  { items: ["a", "b", "c"], want: "`a`, `b` and `c`" },
  { items: ["a", "b", "c", "d", "e"], want: "`a`, `b`, `c` and 2 more" },
])("series: $want", ({ items, want }) => {
  expect(series(items, { max: 3 }).markdown).toBe(want);
});

test.each([
  { typed: "credentialed-01", want: "credentialed-001" },
  { typed: "WORKERS", want: "workers-001" },
  { typed: "dns", want: undefined },
])("nearest to $typed", ({ typed, want }) => {
  expect(nearest(typed, ["workers-001", "credentialed-001"])).toBe(want);
});

test("a marker is read only at the start of a comment", () => {
  const line = marker("plan", { key: "abc" });
  expect(markerAttribute(`${line}\nText`, "key")).toBe("abc");
  expect(markerAttribute(`Text\n${line}`, "key")).toBeUndefined();
});
