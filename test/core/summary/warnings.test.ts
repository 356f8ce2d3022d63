import fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { planOf } from "../../support/plan-builder.ts";
import { told } from "../../support/summaries.ts";
import { expectationOf, fingerprint, judgeVerification, nothingObserved } from "../../support/clouds.ts";

const check = (address, status, ...messages) => ({
  status,
  instances: [{ address: { to_display: address }, status, problems: messages.map((message) => ({ message })) }],
});
const failure = (detail) => ({ summary: "Check block assertion failed", detail, file: "app/main.tf", line: 4 });
const deprecated = (address) => ({ summary: "Deprecated", detail: "Use size.", address });
const planWith = ({ checks = [], warnings = [], secrets = [] }) => ({ ...planOf([], { checks }), warnings, secrets });
const bulletsOf = (markdown) => markdown.split("\n").filter((line) => line.startsWith("- "));

test.each([
  {
    name: "nothing of checks that pass or are unknown",
    checks: [check("check.a", "pass"), check("check.b", "unknown")],
    lines: [],
    ids: [],
  },
  {
    name: "a failed check once, though tofu also warns of it",
    checks: [check("check.tier", "fail", "Too small.")],
    warnings: [failure("Too small.")],
    lines: ["- ⚠️ **`check.tier` fails.** Too small."],
    ids: ["check-failed"],
  },
  {
    name: "a check whose message is withheld",
    checks: [check("check.tier", "fail")],
    warnings: [failure("This check failed, but has an invalid error message as described in the other messages.")],
    lines: ["- ⚠️ **`check.tier` fails.**"],
    ids: ["check-failed"],
  },
  {
    name: "a check whose data source fails",
    checks: [check("check.up", "fail", "No answer: It timed out.")],
    warnings: [{ summary: "No answer", detail: "It timed out.", address: "data.http.up" }],
    lines: ["- ⚠️ **`check.up` fails.** No answer: It timed out."],
    ids: ["check-failed"],
  },
  {
    name: "the instances of a check in one line",
    checks: [0, 1].map((n) => check(`module.m[${n}].check.a`, "fail", "No.")),
    lines: ["- ⚠️ **`module.m.check.a` fails.** No. (2 times, in `module.m[0].check.a` and `module.m[1].check.a`)"],
    ids: ["check-failed", "check-failed"],
  },
  {
    name: "a repeated warning in one line",
    warnings: ["a.a", "a.b", "a.c", "a.d", "a.e"].map(deprecated),
    lines: ["- ⚠️ **tofu warns: Deprecated.** Use size. (5 times, in `a.a`, `a.b`, `a.c` and 2 more)"],
    ids: Array(5).fill("engine-warning"),
  },
  {
    name: "no secret, even where the message is cut",
    checks: [check('module.m["hunter2hunter2"].check.a', "fail", `${"x".repeat(388)} hunter2hunter2`)],
    warnings: [{ summary: "Bad hunter2hunter2", detail: "", file: "a.tf", line: 3 }],
    secrets: ["hunter2hunter2"],
    lines: [
      `- ⚠️ **\`module.m.check.a\` fails.** ${"x".repeat(388)} (sensitive) (in \`module.m["(sensitive)"].check.a\`)`,
      "- ⚠️ **tofu warns: Bad (sensitive).** (in `a.tf:3`)",
    ],
    ids: ["check-failed", "engine-warning"],
  },
])("a plan tells $name", ({ lines, ids, ...given }) => {
  const result = told(planWith(given));
  expect(bulletsOf(result.markdown)).toEqual(lines);
  expect(result.ids).toEqual(ids);
  expect(JSON.stringify(result.summary)).not.toContain("hunter2");
});

test("in JSON each occurrence is a finding with its own place", () => {
  expect(told(planWith({ warnings: [deprecated("a.a"), deprecated("a.b")] })).json.findings).toEqual(
    ["a.a", "a.b"].map((address) => ({
      id: "engine-warning",
      severity: "warning",
      address,
      message: `tofu warns: Deprecated. Use size. (in \`${address}\`)`,
    })),
  );
});

test("warnings change no plan's id", () => {
  const idOf = (plan) => fingerprint(plan, { providers: {}, modules: {} }, new Uint8Array(32)).id;
  expect(idOf(planWith({ checks: [check("check.a", "fail", "No.")], warnings: [deprecated("a.a")] }))).toBe(
    idOf(planOf([])),
  );
});

test("thousands of different warnings fit in a comment", () => {
  const warnings = Array.from({ length: 2000 }, (_, n) => ({ summary: `Number ${n}`, detail: "word ".repeat(500) }));
  const { markdown } = told(planWith({ warnings }));
  expect(Buffer.byteLength(markdown)).toBeLessThan(65_536);
  expect(markdown).toMatch(/Left out: \d+ warnings/);
});

test("no text of a warning becomes markup, a mention or a line", () => {
  const pieces = ["@alice", "`", "**", "\n/apply", "<b>", "[a](b)", "https://x.example", "#1", "\\", " ", "a", "<!--"];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));
  fc.assert(
    fc.property(text, text, text, (summary, detail, place) => {
      const checks = [check(`check.${place}`, "fail", detail)];
      const { markdown } = told(planWith({ checks, warnings: [{ summary, detail, file: place }] }));
      const html = micromark(markdown, { extensions: [gfm()], htmlExtensions: [gfmHtml()], allowDangerousHtml: true });
      const outside = html.replace(/<code>.*?<\/code>/g, "").replace(/<\/?(h3|p|ul|li|strong)>/g, "");
      expect(outside).not.toMatch(/[<@#]|https|^\//m);
    }),
    { numRuns: 300 },
  );
});

test.each([
  {
    name: "a check that fails in the apply and the fresh plan",
    atApply: [failure("No.")],
    fresh: { checks: [check("check.a", "fail", "No.")], warnings: [failure("No.")] },
    want: ["Applied with warnings", "warning: `check.a` fails. No."],
  },
  {
    name: "a check that fails only in the apply",
    atApply: [failure("No.")],
    want: ["Applied with warnings", "warning: A check fails. No. (in `app/main.tf:4`)"],
  },
  {
    name: "a check that fails only later",
    fresh: { checks: [check("check.a", "fail", "No.")] },
    want: ["Applied with warnings", "warning: `check.a` fails. No."],
  },
  {
    name: "a warning of the apply's own",
    atApply: [deprecated("a.a")],
    want: ["Applied with warnings", "warning: tofu warns: Deprecated. Use size. (in `a.a`)"],
  },
  {
    name: "a warning that every plan gives",
    atApply: [deprecated("a.a")],
    fresh: { warnings: [deprecated("a.a")] },
    want: ["Applied and verified", "noted: tofu warns: Deprecated. Use size. (in `a.a`)"],
  },
  { name: "an outcome that was stored without warnings", want: ["Applied and verified"] },
])("a verification tells $name", ({ atApply, fresh = {}, want }) => {
  const apply = { state: "applied", startedAt: 0, endedAt: 1, resources: [], calls: [], warnings: atApply };
  const { headline, results } = judgeVerification({
    expectation: expectationOf(planOf([]), { apply }),
    observed: nothingObserved,
    drift: { state: "planned", plan: planWith(fresh) },
    apply,
  });
  const own = results.filter((result) => result.check === "warnings");
  expect([headline, ...own.map(({ state, text }) => `${state}: ${text.plain}`)]).toEqual(want);
});
