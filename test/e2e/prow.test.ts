import { createHmac, randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { gatesWorld } from "../support/gates-world.ts";

const secrets = "'*':\n  - value: for-all\nacme/plugin:\n  - value: old\n  - value: new\n";
const { world, infra, look } = await gatesWorld({ env: { LEADLINE_PROW_SECRET: secrets } });

/** As Prow's hook does: GitHub's request to Prow's own App, which has another secret and installation. */
async function forward({ event, payload }, secret: string) {
  const body = JSON.stringify({ ...payload, installation: { id: 987_654 } });
  const headers = {
    "content-type": "application/json",
    "user-agent": "ProwHook",
    "x-github-event": event,
    "x-github-delivery": randomUUID(),
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  const response = await fetch(`${world.serve.url}/prow`, { method: "POST", headers, body });
  return { code: response.status, status: "OK", text: await response.text() };
}

test("events from Prow are enough, and one that arrives both ways acts once", async () => {
  const repo = await infra("plugin");
  const stop = world.github.interceptWebhooks("", (webhook) => forward(webhook, "old"));
  const pr = await repo.planned();
  await world.settled();
  stop();

  world.github.interceptWebhooks("", (webhook, post) => forward(webhook, "new").then(post));
  await pr.comment("alice", "/approve");
  await pr.comment("bob", "/apply");
  expect(await look(pr)).toMatchObject({ kinds: ["plan", "apply"], applyStatus: "success: Applied and verified" });
});

test("only Prow's secret for that repository opens /prow", async () => {
  const ping = (name: string) => ({ event: "ping", payload: { repository: { full_name: name } } });
  expect(await forward(ping("acme/other"), "for-all")).toMatchObject({ code: 200 });
  expect(await forward(ping("acme/other"), "new")).toMatchObject({ code: 401 });
  expect(await forward(ping("acme/plugin"), "for-all")).toMatchObject({ code: 401 });
  expect(await forward(ping("acme/plugin"), world.env.WEBHOOK_SECRET)).toMatchObject({ code: 401 });
});

test("/prow/help answers an unsigned request in Prow's form", async () => {
  const response = await fetch(`${world.serve.url}/prow/help`, { method: "POST", body: '[{"Org":"acme","Repo":"x"}]' });
  const help = await response.json();
  expect(help.Description).toContain("leadline");
  expect(help.Commands).toContainEqual({
    Usage: "/apply-pool [POOL…] [--drain] [--when-ready]",
    Featured: true,
    Description: expect.stringContaining("node pools"),
    Examples: ["/apply-pool"],
    WhoCanUse: expect.stringContaining("OWNERS"),
  });
});
