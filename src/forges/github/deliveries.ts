import { z } from "zod";
import type { ForgeTime } from "../../core/model/pull.ts";
import type { FailedDelivery } from "../../ports/forge.ts";
import type { Api } from "./api.ts";
import { time } from "./payloads.ts";

const maxAttemptsRead = 10_000;

const attempt = z.object({
  id: z.union([z.bigint(), z.int(), z.string()]).transform(String),
  guid: z.string(),
  event: z.string(),
  delivered_at: time,
  status_code: z.int(),
});

/** GitHub's own filter for failures leaves out timeouts, so every attempt is read, newest first. */
export async function failedDeliveries(
  asApp: Api,
  sinceMs: ForgeTime,
  warn: (message: string) => void,
): Promise<FailedDelivery[]> {
  const failed = new Map<string, FailedDelivery>();
  const delivered = new Set<string>();
  let read = 0;
  for await (const { id, guid, event, ...outcome } of asApp.items("GET /app/hook/deliveries", {}, z.array(attempt))) {
    if (outcome.delivered_at < sinceMs) break;
    if (outcome.status_code >= 200 && outcome.status_code < 300) delivered.add(guid);
    else failed.set(guid, { id, guid, event, deliveredAt: outcome.delivered_at });
    if (++read === maxAttemptsRead) {
      warn(`Only the latest ${maxAttemptsRead} webhook deliveries were searched for failures.`);
      break;
    }
  }
  const missed = [...failed.values()].filter(({ guid }) => !delivered.has(guid));
  return missed.reverse().sort((a, b) => a.deliveredAt - b.deliveredAt);
}
