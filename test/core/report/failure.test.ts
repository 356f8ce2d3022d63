import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import { masker } from "../../../src/core/plan/mask.ts";
import { applyFailureText, blockedNotes, failureText, withDeniedCalls } from "../../../src/core/report/failure.ts";

const mask = masker(["canary-secret"]);
const failed = (parts) => ({ kind: "command", command: "tofu plan", diagnostics: [], log: "", blocked: [], ...parts });
const saying = (summary, parts) => failed({ diagnostics: [{ summary, detail: "" }], ...parts });
const refused = (path, refusal) => ({ method: "GET", host: "example.com", path, isWrite: false, refusal });

test("gives the file, the line, tofu's message, what was blocked and the next step", () => {
  const diagnostic = {
    summary: "Request failed",
    detail: "Got 403 for canary-secret.",
    file: "gcp/main.tf",
    line: 7,
    address: "data.http.a",
  };
  const refusal = { reason: "it is not an allowed host", setting: "allow_hosts" };
  const failure = failed({
    diagnostics: [diagnostic],
    blocked: [refused("/canary-secret", refusal), refused("/again", refusal)],
  });
  expect(failureText(failure, mask).markdown).toBe(
    [
      "`tofu plan` failed.",
      "`gcp/main.tf`, line 7, in `data.http.a`: Request failed\n```\nGot 403 for (sensitive).\n```",
      "The sandbox's proxy blocked:\n- `GET example.com/(sensitive)`, because it is not an allowed host. The operator's `allow_hosts` would allow it.",
      "If the root needs what was blocked, ask the operator to change `allow_hosts`, then comment `/plan`.",
    ].join("\n\n"),
  );
});

test.each([
  [{ kind: "limit", setting: "memory_mb", value: 512 }, /more than 512 MB of memory.*raise `limits.memory_mb`/],
  [{ kind: "limit", setting: "processes", value: 64 }, /more than 64 processes.*raise `limits.processes`/],
  [{ kind: "internal", message: "no space" }, /could not finish the run: no space\. Try again/],
  [failed({ log: "panic: canary-secret" }), /```\npanic: \(sensitive\)\n```/],
  [failed({ diagnostics: [{ summary: "Error acquiring the state lock", detail: "" }] }), /`\/unlock --state`/],
  [saying("Error acquiring the state lock"), /another tool left takes `tofu force-unlock`/],
  [saying("No valid credential sources found"), /Ask the operator for a binding under `credentials`/],
  [saying("failed to get shared config profile, prod"), /Remove `profile`/],
  [saying("Value for undeclared variable"), /`vars`.*on the default branch/],
  [saying("invalid AWS Region: "), /Set `region` in the provider's block/],
  [saying("invalid AWS Region: europe"), /Correct it and push/],
  [saying("leadline blocked this call: the role arn:x cannot be assumed: no"), /`leadline doctor`/],
  [saying("StatusCode: 403, RequestID: 1, api error Forbidden: Forbidden"), /give the plan's identity that access/],
  [saying("StatusCode: 400, api error AccessDeniedException", { command: "tofu apply" }), /give the apply's identity/],
  [saying("Already exists", { command: "tofu apply" }), /Already exists$/],
  [saying("StatusCode: 403, RequestID: , HostID: , api error Blocked"), /403, api error Blocked\n\nCorrect it/],
  [failed({ log: "dial tcp 127.0.0.1:8200: connect: connection refused" }), /sandbox blocks.*`allow_hosts`/],
  [failed({ diagnostics: Array(7).fill({ summary: "Bad", detail: "" }) }), /There are 2 more errors/],
])("explains %j", (failure, want) => {
  expect(failureText(failure, mask).markdown).toMatch(want);
});

test("whatever tofu prints stays text, and of a bounded size", () => {
  const piece = fc.constantFrom(
    "```",
    "\n",
    "/approve",
    "@alice",
    "<b>",
    "[a](b)",
    "# ",
    " ",
    "`",
    "canary-secret",
    "x".repeat(900),
  );
  const hostile = fc.array(piece).map((pieces) => pieces.join(""));
  const diagnostic = fc.record({ summary: hostile, detail: hostile, file: hostile, address: hostile });
  const call = fc.tuple(hostile, fc.record({ reason: hostile })).map(([path, refusal]) => refused(path, refusal));
  const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
  fc.assert(
    fc.property(fc.record({ diagnostics: fc.array(diagnostic), log: hostile, blocked: fc.array(call) }), (parts) => {
      const { markdown } = failureText(failed(parts), mask);
      const nodes = nodesOf(fromMarkdown(markdown));
      expect(nodes.filter(({ type }) => ["html", "link", "heading"].includes(type))).toEqual([]);
      expect(nodes.filter(({ type, value }) => type === "text" && value.includes("@"))).toEqual([]);
      expect(markdown).not.toMatch(/^\/|canary-secret/m);
      expect(markdown.length).toBeLessThan(20_000);
    }),
  );
});

test("a plan that worked still tells of the calls that were blocked", () => {
  const passed = refused("/allowed", undefined);
  const blocked = refused("/canary-secret", { reason: "it is not an allowed host", setting: "allow_hosts" });
  expect(blockedNotes([passed], mask)).toEqual([]);
  expect(blockedNotes([passed, blocked], mask).map(({ markdown }) => markdown)).toEqual([
    "⚠️ The sandbox's proxy blocked:\n- `GET example.com/(sensitive)`, because it is not an allowed host. The operator's `allow_hosts` would allow it.",
  ]);
});

const answered = (status, path = "/keys/canary-secret") => ({ ...refused(path, undefined), status });

test("a host's 403, which a provider may take for gone, is the first warning of a plan that worked", () => {
  const [danger, warning] = [{ severity: "danger" }, { severity: "warning" }];
  const calls = [answered(200, "/a"), answered(404, "/b"), answered(403)];
  const { findings } = withDeniedCalls({ findings: [danger, warning] }, calls, mask);
  expect(findings).toMatchObject([danger, { id: "engine-warning", severity: "warning" }, warning]);
  expect(findings[1].message.markdown).toBe(
    '**This plan may be wrong: 1 call got a 403.** A provider can take that for "gone", and plan to create what exists. Ask the operator to give the plan\'s identity access to `GET example.com/keys/(sensitive)`, then comment `/plan`.',
  );
});

test.each([
  { calls: [answered(403), answered(200)], name: "a rate limit that passed", want: 0 },
  { calls: [{ ...answered(403), refusal: { reason: "no" } }], name: "the proxy's own 403", want: 0 },
  { calls: [answered(200), answered(403)], name: "a 403 after a success", want: 1 },
  { calls: [answered(403), answered(503)], name: "a 403 before an error", want: 1 },
])("$name gives $want such warnings", ({ calls, want }) => {
  expect(withDeniedCalls({ findings: [] }, calls, mask).findings).toHaveLength(want);
});

test("an apply that a limit stopped warns of what it was creating", () => {
  const { plain } = applyFailureText({ kind: "limit", setting: "apply_minutes", value: 120 }, (text) => text);
  expect(plain).toMatch(/longer than 120 minutes.*`limits.apply_minutes`.*may exist without being in the state/);
});
