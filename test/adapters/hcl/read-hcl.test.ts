import fc from "fast-check";
import { expect, test } from "vitest";
import { readHcl } from "../../../src/adapters/hcl/read-hcl.ts";
import { backend, calling } from "../../support/memory-tree.ts";

const read = (text, path = "x.tf") => readHcl(path, Buffer.from(text));
const sample = `# né 🌊\n${backend}${calling("../m")}locals {\n  x = <<-E\n    \${file("\${path.module}/a b.txt")}\n  E\n}\n`;

test.each([
  { name: "LF", text: sample },
  { name: "CRLF", text: sample.replaceAll("\n", "\r\n") },
  { name: "a byte-order mark", text: `\ufeff${sample}` },
  { name: "the size for another thread", text: sample + "# padding\n".repeat(4000) },
  { name: "no last newline", text: sample.trimEnd() },
  {
    name: "comments between tokens",
    text: sample.replaceAll(" = ", " /* a */ = /* b */ ").replace("file(", "file( /* c */ "),
  },
])("reads a file with $name", async ({ text }) => {
  const file = await read(text);
  expect(file.flaw).toBeUndefined();
  expect(file).toMatchObject({
    backend: { type: "gcs", settings: { bucket: "state" } },
    calls: [{ name: "it", sources: ["../m"] }],
    reads: ["${path.module}/a b.txt"],
  });
});

test("any file name comes back as it was written, in both syntaxes", async () => {
  const names = fc.string({ unit: fc.constantFrom("a", " ", "/", ".", "-", "é", "🌊", '"', "\\", "#"), minLength: 1 });
  await fc.assert(
    fc.asyncProperty(names, async (name) => {
      const call = `file("\${path.module}/${JSON.stringify(name).slice(1, -1)}")`;
      const want = [`\${path.module}/${name}`];
      expect((await read(`x = ${call}\n`)).reads).toEqual(want);
      expect((await read(JSON.stringify({ output: { x: { value: `\${${call}}` } } }), "x.tf.json")).reads).toEqual(
        want,
      );
    }),
  );
});

test("whatever follows a backend block, the backend is found", async () => {
  const piece = fc.constantFrom(
    "{",
    "}",
    '"',
    "${",
    "%{if",
    "<<E\n",
    "E\n",
    "/*",
    "file(",
    ")",
    "[",
    "x = ",
    "module ",
    "\n",
    "\0",
    "\\",
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 40 }), async (pieces) => {
      expect((await read(backend + pieces.join(""))).backend?.type).toBe("gcs");
    }),
    { numRuns: 500 },
  );
});

test("any JSON under a block's name is read without a flaw", async () => {
  const type = fc.constantFrom("terraform", "module", "locals", "resource");
  await fc.assert(
    fc.asyncProperty(type, fc.jsonValue(), async (key, value) => {
      expect((await read(JSON.stringify({ [key]: value }), "x.tf.json")).flaw).toBeUndefined();
    }),
  );
});

test("JSON that is too deep is a flaw", async () => {
  expect((await read("[".repeat(50_000) + "]".repeat(50_000), "x.tf.json")).flaw).toBe("depth");
});

test.each([
  { value: "a.x.name", want: [] },
  { value: 'a.x["k"].name', want: [] },
  { value: '["serviceAccount:${a.x[each.key].email}"]', want: [] },
  { value: 'replace(a.x.name, "test", "prod")', want: ["to=a.x"] },
  { value: '"${module.m.name}-prod"', want: ["to=module.m"] },
  { value: 'true ? "other" : data.a.x.id', want: ["to=data.a.x"] },
  { value: "a.x[count.index + 1].id", want: ["to=a.x", "to=count.index"] },
  { value: '{ "k" = "prod" }[a.x.id]', want: ["to=a.x"] },
  { value: "a.x.number*0", want: ["to=a.x"] },
  { value: 'try(-a.x.name, "prod")', want: ["to=a.x"] },
  { value: "lower(data . a /**/ . x.name)", want: ["to=data.a.x"] },
  { value: "<<-E\n  ${a.x.name}-prod\n  E", want: ["to=a.x"] },
])("lists the references that $value computes with", async ({ value, want }) => {
  expect((await read(`# é\nresource "b" "y" {\n  to = ${value}\n}\n`)).transformed).toEqual(want);
});

test.each([
  { path: "x.tf.json", text: '{"output": {"o": {"value": "${lower(a.x.name)}"}}}' },
  { path: "x.tf", text: 'output "o" { value = lower(a.x.name) ' },
])("any reference in $path may be computed with, since its expressions are not read", async ({ path, text }) => {
  expect((await read(text, path)).transformed).toEqual(["*"]);
});

test.each([
  ['removed {\n  provisioner "local-exec" {}\n}\n', "provisioner "],
  ['ephemeral "a" "b" {}\n', "ephemeral "],
  ['resource "a" "b" {\n  dynamic "rule" {}\n}\n', "dynamic rule"],
  ['resource "a" "b" {\n  dynamic /* c */ rule {}\n}\n', "dynamic rule"],
])("a block that no plan lists is noted: %s", async (text, want) => {
  expect((await read(text)).transformed).toEqual([want]);
});

test("providers and locals are kept as written, with what they refer to", async () => {
  const block = 'dynamic "role" {\n    for_each = local /* c */ .roles\n  }';
  const { definitions } = await read(`provider "p" {\n  ${block}\n}\nlocals {\n  roles = ["\${var.a}-x"]\n}\n`);
  expect(definitions).toEqual([
    { name: "provider.p", text: block, references: ["local.roles"] },
    { name: "local.roles", text: 'roles = ["${var.a}-x"]', references: ["var.a"] },
  ]);
});
