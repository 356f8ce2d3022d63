import { expect, test } from "vitest";
import { mergeWarnings, openWarningLog } from "../../../src/adapters/tofu/warnings.ts";

const warning = (summary, rest = {}) => ({ summary, detail: "", ...rest });

function logged(warnings) {
  const log = openWarningLog();
  warnings.forEach(log.add);
  return log.all();
}

test.each([
  { given: warning("Resource targeting is in effect"), isKept: false },
  { given: warning("Deprecated attribute", { file: "gcp/leadline-stage_override.tf.json" }), isKept: false },
  { given: warning("Deprecated attribute", { file: "gcp/main_override.tf.json" }), isKept: true },
  { given: warning("Resource targeting is in effect", { file: "gcp/main.tf" }), isKept: true },
])("$given is the PR's: $isKept", ({ given, isKept }) => {
  expect(logged([given])).toEqual(isKept ? [given] : []);
});

test("a flood of one warning, or a huge one, is counted and hides no other", () => {
  const flood = Array.from({ length: 3000 }, () => warning("Deprecated"));
  const all = logged([...flood, warning("Huge", { detail: "x".repeat(3e6) }), warning("Other")]);
  expect(all).toHaveLength(502);
  expect(all.slice(-2)).toEqual([warning("Other"), warning("Too many warnings", { detail: "2501 left out." })]);
});

test("what init and the plan both say counts once", () => {
  const [a, b] = [warning("A"), warning("B")];
  expect(mergeWarnings([a, b], [b, b])).toEqual([a, b, b]);
});
