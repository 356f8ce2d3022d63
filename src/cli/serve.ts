import { join } from "node:path";
import { type Mirror, openMirror } from "../adapters/git/mirror.ts";
import { clouds } from "../clouds/index.ts";
import { secretsOf } from "../core/egress/grant.ts";
import type { Logger } from "pino";
import { configuredForge, forges } from "../forges/index.ts";
import type { ConfiguredForge } from "../ports/forge-plugin.ts";
import { loadOperatorConfig } from "../adapters/operator-config.ts";
import { examineOutboundProxy, useOutboundProxy } from "../adapters/outbound.ts";
import { claimServerDir } from "../adapters/store/server-dir.ts";
import { loadKeys, weakKey } from "../adapters/store/keys.ts";
import { openStore } from "../adapters/store/store.ts";
import type { Environment } from "../core/config/environment.ts";
import { containerMb } from "../core/config/memory.ts";
import { judgeMemory } from "../core/diagnosis/memory.ts";
import { openRunner } from "../runner/client.ts";
import { loadEnvironment, shareWithLibraries, storeLocation } from "../server/settings.ts";
import { startFrontThread } from "./front-thread.ts";
import { openLog } from "./log.ts";
import { type ExitCode, parseFlags } from "./usage.ts";

export const help = `
Usage: leadline serve

Runs the bot. With no App configured, it serves a page that creates one.

It is set up by variables, which a .env file may hold:
  APP_ID, WEBHOOK_SECRET, and PRIVATE_KEY or PRIVATE_KEY_PATH   the GitHub App
  HOST, PORT            where to listen (default: port 3000)
  LEADLINE_URL          its public address, for links to run pages
  LEADLINE_DATA_DIR     its data (default: ~/.local/share/leadline)
  LEADLINE_CONFIG       the operator's file: credentials, hosts and limits
  DATABASE_URL          PostgreSQL, in place of SQLite; needs LEADLINE_SECRET_KEY
  LEADLINE_PROW_SECRET  Prow's webhook secret, to take events at /prow

SIGTERM drains: running applies finish first. A second one interrupts them gracefully.
`;

type Signals = { stop: AbortSignal; hurry: AbortSignal };

export async function run(args: string[]): Promise<ExitCode> {
  parseFlags(args, {}, { maxPositionals: 0 });
  let env = loadEnvironment(process.env);
  useOutboundProxy(env);
  const log = openLog(env);
  const proxy = examineOutboundProxy(env);
  if (proxy?.fix) log.warn(`${proxy.text.plain} ${proxy.fix.plain}`);
  else if (proxy) log.info(proxy.text.plain);
  const signals = listenForSignals();

  if (!configuredForge(env)) {
    const { runSetUp } = await import("../server/set-up/set-up.ts");
    await runSetUp(env, forges[0].registrar(env, log), log, signals.stop);
    env = loadEnvironment(process.env);
  }
  const app = configuredForge(env);
  if (app && !signals.stop.aborted) await serve(env, app, log, signals);
  // Idle connections to GitHub and the clouds would keep the process for a while.
  setTimeout(() => process.exit(), 200).unref();
  return 0;
}

async function serve(env: Environment, app: ConfiguredForge, log: Logger, signals: Signals): Promise<void> {
  shareWithLibraries(env, clouds);
  await using cleanup = new AsyncDisposableStack();
  const operator = await loadOperatorConfig(env, clouds);
  const location = storeLocation(env);
  const serverDir = cleanup.adopt(claimServerDir(location), (claimed) => claimed.release());
  const store = cleanup.adopt(await openStore(location), (opened) => opened.close());
  const keys = await loadKeys(store, location.dataDir, env.LEADLINE_SECRET_KEY);
  if (keys.isWeak) log.warn(`${weakKey.reason.plain} ${weakKey.next.plain}`);

  const memoryMb = containerMb(process.constrainedMemory());
  const memory = judgeMemory(operator.limits, memoryMb);
  if (memory?.fix) log.warn(`${memory.text.plain} ${memory.fix.plain}`);

  // The sandbox proves itself in other processes while this one loads the rest.
  const front = cleanup.use(startFrontThread({ env, limits: operator.limits }));
  const [opened, { runBot }] = await Promise.all([
    openRunner({ dataDir: serverDir.dir, operator, env, clouds, log: (line) => log.info(line) }),
    import("../server/bot.ts"),
  ]);
  const runner = cleanup.adopt(opened, () => opened.close());
  const forge = app.open(log);
  const mirror = (name: string): Mirror => openMirror(join(serverDir.dir, "mirrors"), name);
  const secrets = secretsOf(operator, env, clouds);
  const services = { store, forge, clouds, runner, mirror, operator, env, secrets, keys, serverDir, memoryMb, log };
  await runBot(services, { forgeUrl: app.webUrl, connectFront: front.connect }, signals);
}

function listenForSignals(): Signals {
  const [stop, hurry] = [new AbortController(), new AbortController()];
  for (const name of ["SIGTERM", "SIGINT"]) process.on(name, () => (stop.signal.aborted ? hurry : stop).abort());
  return { stop: stop.signal, hurry: hurry.signal };
}
