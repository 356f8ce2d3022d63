import { pino } from "pino";
import type { Probot } from "probot";
import { messageOf } from "../../core/text/user-error.ts";
import type { ForgeRequest, Inbox } from "../../ports/forge-plugin.ts";
import type { Answer } from "../../ports/http.ts";
import { parseEvent, UnreadableEvent } from "./events.ts";
import type { AppSettings } from "./settings.ts";

/** Stores a signed event, and says how to answer it. `accepts` can turn it down by the secret that signed it. */
export type Receiver = (
  request: ForgeRequest,
  accepts?: (payload: object, secret: string) => boolean,
) => Promise<Answer>;

type ProbotEvent = Parameters<Probot["receive"]>[0];

/** Not Probot's middleware, which answers 202 after 9 s whether or not the event is stored by then. */
export async function openReceiver(app: AppSettings, secrets: readonly string[], inbox: Inbox): Promise<Receiver> {
  const probots = await Promise.all(
    secrets.map(async (secret) => [secret, await openProbot(app, secret, inbox)] as const),
  );

  async function signerOf(body: string, signature: string): Promise<readonly [string, Probot] | undefined> {
    if (!body || !signature) return undefined;
    for (const [secret, probot] of probots) if (await probot.webhooks.verify(body, signature)) return [secret, probot];
    return undefined;
  }

  return async (request, accepts = () => true) => {
    const signer = await signerOf(request.body, request.header("x-hub-signature-256"));
    if (!signer) return { status: 401, body: "X-Hub-Signature-256 is missing or wrong. Check the webhook secret.\n" };
    const [secret, probot] = signer;
    const [id, name] = [request.header("x-github-delivery"), request.header("x-github-event")];
    if (!id || !name) return { status: 400, body: "X-GitHub-Event or X-GitHub-Delivery is missing.\n" };
    const payload = parseObject(request.body);
    if (!payload) {
      inbox.refused({ id, name, fault: "unreadable", why: "The body is not a JSON object." });
      return { status: 400, body: "The body is not a JSON object. Set the content type to application/json.\n" };
    }
    if (!accepts(payload, secret)) return { status: 401, body: "That secret is not for this repository.\n" };
    try {
      await probot.receive({ id, name, payload } as ProbotEvent);
      return { status: 200, body: "Stored.\n" };
    } catch (error) {
      const isUnreadable = error instanceof AggregateError && error.errors[0] instanceof UnreadableEvent;
      inbox.refused({ id, name, fault: isUnreadable ? "unreadable" : "unstored", why: messageOf(error) });
      if (isUnreadable) return { status: 422, body: `leadline cannot read this event: ${messageOf(error)}\n` };
      return { status: 503, body: "leadline cannot write to its database, and will ask for this event again.\n" };
    }
  };
}

async function openProbot(app: AppSettings, secret: string, inbox: Inbox): Promise<Probot> {
  // It takes 0.4 s to load, and only `serve` needs it.
  const { Probot } = await import("probot");
  // Probot would log each payload.
  const probot = new Probot({ ...app, secret, log: pino({ level: "silent" }) });
  // Unlike a named handler, this one is spared a new Octokit for every event.
  probot.onAny(async ({ name, payload }) => {
    const event = parseEvent(name, payload);
    if (event) await inbox.store(event);
  });
  return probot.ready();
}

function parseObject(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === "object" && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
