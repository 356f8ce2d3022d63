import { createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { type Answer, readBody } from "../../server/http.ts";

/** `secret` is the one that signed it. */
export type Delivery = { id: string; name: string; body: string; secret: string };

/** The events that leadline reads come to a few hundred kB. A larger push is found again when a PR is next looked at. */
const maxBodyBytes = 5 * 2 ** 20;

/** A webhook that one of these secrets signed, or the refusal. Nothing of the body is parsed here. */
export async function readDelivery(request: IncomingMessage, secrets: readonly string[]): Promise<Delivery | Answer> {
  const header = (name: string): string => String(request.headers[name] ?? "");
  const bytes = await readBody(request, maxBodyBytes);
  if (!bytes) return { status: 413, body: `A webhook may have at most ${maxBodyBytes} bytes.\n` };

  const given = Buffer.from(header("x-hub-signature-256"));
  const secret = secrets.find((candidate) => {
    const right = Buffer.from(`sha256=${createHmac("sha256", candidate).update(bytes).digest("hex")}`);
    return right.length === given.length && timingSafeEqual(right, given);
  });
  if (secret === undefined)
    return { status: 401, body: "X-Hub-Signature-256 is missing or wrong. Check the webhook secret.\n" };
  const [id, name] = [header("x-github-delivery"), header("x-github-event")];
  if (!id || !name) return { status: 400, body: "X-GitHub-Event or X-GitHub-Delivery is missing.\n" };
  return { id, name, body: bytes.toString(), secret };
}
