import { expect, test } from "vitest";
import { parseSignals } from "../../../src/core/command-syntax/signals.ts";
import prowCases from "../../fixtures/prow/approve-comments.json" with { type: "json" };

const names = (body) => parseSignals(body).map((signal) => signal.name);

test.each([
  ["/approve", []],
  ["Thanks.\r\n/APPROVE no-issue \r\n<!-- trailer -->", []],
  ["/approve 3F9A1C2E, `0123456789ab`", ["3f9a1c2e", "0123456789ab"]],
])("%j approves", (body, planIds) => {
  expect(parseSignals(body)).toEqual([{ name: "approve", planIds }]);
});

test.each(
  [
    ["/approve not yet", "only plan ids"],
    ["/approve 3f9a", "only plan ids"],
    ["/approve followups", "not exactly `/approve follow-ups`"],
    ["/approve follow up", "not exactly `/approve follow-ups`"],
    ["/approve --follow-ups", "not exactly `/approve follow-ups`"],
    ["/approved", "not exactly"],
    ["/approve.", "not exactly"],
    ["/aprove", "not exactly"],
    [" /approve", "does not start its line"],
    ["**/approve**", "does not start its line"],
    ["> Ready?\n/approve", "part of a quote"],
    ["<details>\n\n/approve", "inside a fold"],
    [`/approve\n${"\n".repeat(5000)}`, "too long"],
  ].map(([body, why]) => ({ body, why })),
)("an approval that is not exact is told why: $why", ({ body, why }) => {
  expect(parseSignals(body)).toMatchObject([
    { name: "inexact-approve", reason: { plain: expect.stringContaining(why) } },
  ]);
});

test.each([
  ["/approve cancel", ["withdraw"]],
  ["  /Approve   CANCEL, sorry", ["withdraw"]],
  ["/approve <!-- cancel -->", ["withdraw"]],
  ["/remove-approve.", ["withdraw"]],
  ["> the plan\n/approve cancel", ["withdraw"]],
  ["/approve cancel\n/approve", ["withdraw", "approve"]],
  ["/hold until Monday", ["hold"]],
  [" **/HOLD**", ["hold"]],
  ["/hold cancel the rollout first", ["hold", "inexact-unhold"]],
  ["/hold\ncancel", ["hold"]],
  ["/unhold\n/remove-hold\n/hold cancel <!-- x -->", ["unhold", "unhold", "unhold"]],
  ["/unhold not yet", ["inexact-unhold"]],
  ["> Ready?\n/unhold", ["inexact-unhold"]],
  ["> /hold\n\n`/hold`\n\n```\n/hold\n```\n- /hold stops it\n\n/holder", []],
  ["/lgtm\n/apply", []],
])("%j gives %j", (body, want) => {
  expect(names(body)).toEqual(want);
});

test("a stop counts in a comment that is too long to read, and a release does not", () => {
  expect(names(`/unhold\n/hold\n/approve cancel${"\n".repeat(5000)}`)).toEqual(["hold", "withdraw"]);
});

test("of Prow's cases on reading a comment, only the documented ones differ", () => {
  const lastWords = ({ comments }) => {
    const words = comments.flatMap(({ user, body }) => names(body).map((name) => [user.toLowerCase(), name]));
    const verdicts = new Map(words.filter(([, name]) => name === "approve" || name === "withdraw"));
    return [...verdicts].filter(([, name]) => name === "approve").map(([user]) => user);
  };
  const onReading = prowCases.filter(
    ({ name }) => /^(command|match|lgtm-leak)\//.test(name) && !name.includes("review"),
  );
  const differing = onReading.filter(
    (row) =>
      lastWords(row)
        .sort((a, b) => a.localeCompare(b))
        .join() !== row.approvers.join(),
  );
  expect(differing.map(({ name }) => name)).toEqual([
    "command/any other trailing text still approves",
    "match/inside a code fence counts",
    "match/inside an HTML comment counts",
    "lgtm-leak/lgtm after approve cancel in one comment approves",
    "lgtm-leak/lgtm cancel after approve in one comment cancels",
  ]);
});
