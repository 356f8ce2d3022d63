import type { ForgeRoute, Inbox } from "../ports/forge-plugin.ts";
import type { Services } from "../runs/job.ts";
import { type Route, readBody } from "./http.ts";
import { receiveEvent } from "./intake.ts";
import type { Metrics } from "./metrics.ts";

/** The events that leadline reads come to a few hundred kB. A larger push is found again when a PR is next looked at. */
const maxBodyBytes = 5 * 2 ** 20;

/** It runs no recipe, so an event is stored before it is answered, and answered quickly. */
export function openInbox(services: Services, metrics: Metrics, wake: () => void): Inbox {
  return {
    async store(event) {
      await receiveEvent(services, event);
      wake();
    },
    refused({ id, name, fault, why }) {
      if (fault === "unreadable") metrics.countUnreadableWebhook();
      services.log.error(
        { delivery: id, event: name },
        `A webhook could not be ${fault === "unreadable" ? "read" : "stored"}: ${why}`,
      );
    },
  };
}

export function withCappedBody(route: ForgeRoute): Route {
  return {
    ...route,
    async answer(request) {
      const bytes = await readBody(request, maxBodyBytes);
      if (!bytes) return { status: 413, body: `A webhook may have at most ${maxBodyBytes} bytes.\n` };
      return route.answer({ header: (name) => String(request.headers[name] ?? ""), body: bytes.toString() });
    },
  };
}
