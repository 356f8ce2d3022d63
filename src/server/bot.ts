import { setTimeout as sleep } from "node:timers/promises";
import { commands } from "../commands/index.ts";
import type { CommandHelp, ConfiguredForge } from "../ports/forge-plugin.ts";
import type { Services } from "../runs/job.ts";
import { startWorker } from "../worker/worker.ts";
import { listen, type Route } from "./http.ts";
import { openMetrics } from "./metrics.ts";
import { runPageRoute } from "./run-page/route.ts";
import { addressOf } from "./settings.ts";
import { openInbox, withCappedBody } from "./webhooks.ts";

const commandHelp: CommandHelp[] = commands.map(({ usage, does, effect, who }) => ({
  usage,
  does,
  isFeatured: effect === "plans" || effect === "applies",
  whoCanUse:
    who === "approver"
      ? "An approver of the root."
      : "People in OWNERS, and those that trusted names in .github/leadline.yml.",
}));

/** Serves until `stop` aborts, then drains. `hurry` interrupts running applies before their time is up. */
export async function runBot(
  services: Services,
  forge: ConfiguredForge,
  signals: { stop: AbortSignal; hurry: AbortSignal },
): Promise<void> {
  const { env, log, operator } = services;
  const address = addressOf(env);
  const metrics = openMetrics(services);
  const worker = await startWorker(services, (run) => metrics.countRun(run));
  const inbox = openInbox(services, metrics, () => worker.wake());
  const routes: Route[] = [
    ...(await forge.routes(inbox, commandHelp)).map(withCappedBody),
    metrics.route,
    runPageRoute(services, forge.webUrl),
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
