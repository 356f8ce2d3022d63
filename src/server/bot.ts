import { setTimeout as sleep } from "node:timers/promises";
import type { Services } from "../runs/job.ts";
import { startWorker } from "../worker/worker.ts";
import { listen, type Route } from "./http.ts";
import { openMetrics } from "./metrics.ts";
import { prowRoutes } from "../forges/github/prow.ts";
import { runPageRoute } from "./run-page/route.ts";
import { addressOf, type AppSettings } from "./settings.ts";
import { openReceiver, webhookRoute } from "./webhooks.ts";

/** Serves until `stop` aborts, then drains. `hurry` interrupts running applies before their time is up. */
export async function runBot(
  services: Services,
  app: AppSettings,
  signals: { stop: AbortSignal; hurry: AbortSignal },
): Promise<void> {
  const { env, log, operator } = services;
  const address = addressOf(env);
  const metrics = openMetrics(services);
  const worker = await startWorker(services, (run) => metrics.countRun(run));
  const receive = await openReceiver(services, app, () => worker.wake());
  const routes: Route[] = [
    webhookRoute(app, receive),
    ...prowRoutes(env.LEADLINE_PROW_SECRET, receive),
    metrics.route,
    runPageRoute(services),
    { method: "GET", path: "/", answer: () => ({ status: 200, body: "leadline is running.\n" }) },
    { method: "GET", path: "/healthz", answer: () => ({ status: 200, body: "ok\n" }) },
    {
      method: "GET",
      path: "/readyz",
      async answer() {
        const trouble = signals.stop.aborted ? "The server is draining." : await worker.trouble();
        return { status: trouble ? 503 : 200, body: `${trouble ?? "ok"}\n` };
      },
    },
  ];
  const server = await listen(routes, address, log).catch(async (error: unknown) => {
    await worker.drain();
    throw error;
  });
  log.info(`Listening on port ${address.port}.`);
  worker.startChores();

  await aborted(signals.stop);
  log.info("Draining: running applies finish first. A second signal interrupts them gracefully.");
  const timeIsUp = sleep(operator.limits.drain_minutes * 60_000, undefined, { ref: false });
  void Promise.race([timeIsUp, aborted(signals.hurry)]).then(() => worker.halt());
  // Webhooks are still stored meanwhile, for the next server to act on.
  await worker.drain();
  server.close();
  server.closeAllConnections();
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}
