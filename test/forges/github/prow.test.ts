import { createHmac } from "node:crypto";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { prowRoutes } from "../../../src/forges/github/prow.ts";

test.each([
  { secret: "token\n", signedWith: "token", status: 200 },
  { secret: "*looks: [like yaml", signedWith: "*looks: [like yaml", status: 200 },
  { secret: "*alias", signedWith: "*alias", status: 200 },
  { secret: "'*':\n  - value: 0123\n    created_at: 2026-01-01T00:00:00Z\n", signedWith: "0123", status: 200 },
  { secret: "token", signedWith: "other", status: 401 },
  { secret: " \n", signedWith: "", status: 404 },
  { secret: undefined, signedWith: "", status: 404 },
])(
  "with the secret $secret, a request signed with $signedWith gets $status",
  async ({ secret, signedWith, status }) => {
    const [route] = prowRoutes(secret, async (_, accepts) => ({ status: accepts({}) ? 200 : 401 }));
    const headers = {
      "x-github-event": "ping",
      "x-github-delivery": "1",
      "x-hub-signature-256": `sha256=${createHmac("sha256", signedWith).update("{}").digest("hex")}`,
    };
    const request = Object.assign(Readable.from([Buffer.from("{}")]), { headers });
    expect(await route.answer(request)).toMatchObject({ status });
  },
);
