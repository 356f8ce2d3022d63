import { Probot } from "probot";
import { parseEvent } from "../forges/github/events.ts";
import { messageOf } from "../core/text/user-error.ts";
import type { Services } from "../runs/job.ts";
import type { Answer, Route } from "./http.ts";
import { storeEvent } from "./intake.ts";
import type { AppSettings } from "./settings.ts";
import { type Delivery, readDelivery } from "../forges/github/signature.ts";

/** Stores a signed event, and says how to answer it. `accepts` can turn it down once it is parsed. */
export type Receiver = (delivery: Delivery, accepts?: (payload: unknown) => boolean) => Promise<Answer>;

type ProbotEvent = Parameters<Probot["receive"]>[0];

/** Probot's handler only parses and stores, so an event is safe before it is answered, and answered at once. */
export async function openReceiver(
  { store, operator, log }: Services,
  app: AppSettings,
  wake: () => void,
): Promise<Receiver> {
  // Probot would log each payload, and our own line says what failed.
  const probot = new Probot({ ...app, secret: app.webhookSecret, log: log.child({}, { level: "silent" }) });
  // Unlike a named handler, this one is spared a new Octokit for every event.
  probot.onAny(async ({ name, payload }) => {
    const event = parseEvent(name, payload);
    if (!event) return;
    await store.write((tx) => storeEvent(tx, event, operator.limits));
    wake();
  });
  await probot.ready();

  return async ({ id, name, body }, accepts = () => true) => {
    const payload = parseJson(body);
    if (!payload)
      return { status: 400, body: "The body is not a JSON object. Set the content type to application/json.\n" };
    if (!accepts(payload)) return { status: 401, body: "That secret is not for this repository.\n" };
    try {
      await probot.receive({ id, name, payload } as ProbotEvent);
      return { status: 200, body: "Stored.\n" };
    } catch (error) {
      log.error({ delivery: id }, `A webhook could not be stored: ${messageOf(error)}`);
      return { status: 503, body: "leadline cannot write to its database, and will ask for this event again.\n" };
    }
  };
}

export function webhookRoute({ webhookPath, webhookSecret }: AppSettings, receive: Receiver): Route {
  return {
    method: "POST",
    path: webhookPath,
    async answer(request) {
      const delivery = await readDelivery(request, [webhookSecret]);
      return "status" in delivery ? delivery : receive(delivery);
    },
  };
}

function parseJson(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
