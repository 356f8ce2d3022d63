import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { visitStore } from "../../src/adapters/store/store.ts";
import { poll } from "../../src/demo/scene.ts";
import { deliverTo } from "../../test/support/recovery.ts";

export const phases = ["intake", "plan", "apply", "verification", "commenting"];

/** A kill comes at a random time within this much of a phase's start, so it sometimes comes too late. */
const spreadMs = { intake: 6, plan: 500, apply: 1200, verification: 400 };
const maxWaitMs = 10 * 60_000;

/**
 * Sends SIGKILL to a server while it is in one of the wanted phases, and then finds out what the kill really hit:
 * - intake: a webhook that was sent to it and never answered;
 * - plan, apply, verification: a run of its own that the database shows at that step;
 * - commenting: a new comment that it had sent, and that GitHub had not answered.
 */
export async function openKiller(world, serversByDir) {
  const store = await visitStore({ dataDir: world.dataDir, databaseUrl: world.env.DATABASE_URL });
  const servers = [...serversByDir.values()];
  let aim;

  /** Only the first to call it gets to kill. `witness` says afterwards whether the phase was hit. */
  async function strike(phase, server, witness) {
    if (!server || !aim?.wanted.includes(phase)) return;
    const { resolve } = aim;
    aim = undefined;
    if (spreadMs[phase]) await sleep(randomInt(spreadMs[phase]));
    await server.stop("SIGKILL");
    const others = (await runningSteps(store.db)).filter(({ server_dir }) => serversByDir.get(server_dir) === server);
    const isHit = witness ? await witness : others.some((step) => step.phase === phase);
    resolve({ server, hit: isHit ? phase : (others[0]?.phase ?? "idle") });
  }

  world.github.interceptWebhooks("", async (webhook) => {
    const server = servers[randomInt(servers.length)];
    const living = servers.find((other) => other.isRunning()) ?? server;
    const target = server.isRunning() ? server : living;
    const receipt = deliverTo(target, webhook);
    const isNews = webhook.payload.sender.type !== "Bot" && webhook.event !== "push";
    const isUnanswered = receipt.then(({ code }) => code === 0);
    if (isNews) await strike("intake", target, isUnanswered);
    return receipt;
  });

  world.github.intercept(/^POST .*\/issues\/\d+\/comments$/, async ({ path }, answer) => {
    const sender = serversByDir.get(await senderTo(store.db, Number(path.split("/").at(-2))));
    const isWritten = randomInt(2) === 0 || !aim?.wanted.includes("commenting");
    const reply = isWritten ? await answer() : undefined;
    await strike("commenting", sender, Promise.resolve(true));
    if (!reply) throw new Error("The request is lost with its sender.");
    return reply;
  });

  return {
    /** Gives the phase that was hit, or "idle". */
    async killAndRestart(wanted) {
      const { promise, resolve } = Promise.withResolvers();
      const deadline = Date.now() + maxWaitMs;
      for (aim = { wanted, resolve }; aim; await sleep(40)) {
        if (Date.now() > deadline) throw new Error(`No server reached ${wanted.join(" or ")}.`);
        for (const { phase, server_dir } of await runningSteps(store.db))
          await strike(phase, serversByDir.get(server_dir));
      }
      const { server, hit } = await promise;
      await server.start();
      return hit;
    },
    until: (wanted) =>
      poll(wanted, async () => (await runningSteps(store.db)).find(({ phase }) => phase === wanted), {
        timeoutMs: maxWaitMs,
      }),
    close: () => store.close(),
  };
}

async function runningSteps(db) {
  const runs = await db.selectFrom("runs").selectAll().where("state", "=", "running").execute();
  return runs.flatMap(({ server_dir, kind, head, attempt_json, attempt_ends_by }) => {
    if (attempt_json) return { server_dir, phase: attempt_ends_by === null ? "verification" : "apply" };
    return kind === "sync" && head ? { server_dir, phase: "plan" } : [];
  });
}

async function senderTo(db, pull) {
  const sending = db
    .selectFrom("messages")
    .innerJoin("workers", "workers.id", "messages.worker")
    .select("workers.server_dir")
    .where((where) => where.and({ pull, state: "sending" }))
    .where("slot", "like", "comment %");
  return (await sending.executeTakeFirst().catch(() => undefined))?.server_dir;
}
