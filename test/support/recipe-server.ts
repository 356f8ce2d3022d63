import { claimRun, interruptsOf, laneHeads } from "../../src/adapters/store/claims.ts";
import { readBacklog } from "../../src/adapters/store/figures.ts";
import { loadKeys } from "../../src/adapters/store/keys.ts";
import { claimMessages, dueMessages } from "../../src/adapters/store/sending.ts";
import { openStore } from "../../src/adapters/store/store.ts";
import { maxMissedBeats } from "../../src/adapters/store/workers.ts";
import { clouds } from "../../src/clouds/index.ts";
import { Interrupted } from "../../src/runs/job.ts";
import { receiveEvent } from "../../src/server/intake.ts";
import { lookAtWaitingPulls } from "../../src/worker/chores/watched.ts";
import { heartbeat } from "../../src/worker/health/heartbeat.ts";
import { tellOfLostServers } from "../../src/worker/health/lost-servers.ts";
import { watchKeptStates } from "../../src/worker/health/kept-states.ts";
import { deliver } from "../../src/worker/outbox/send.ts";
import { openAdmission } from "../../src/worker/queue/admission.ts";
import { execute } from "../../src/worker/queue/execute.ts";
import { pickNext } from "../../src/worker/queue/fairness.ts";

/**
 * The real intake, store, queue order, recipes and outbox, without their loops and timers. Only an urgent run starts
 * beside another, so that a seed always plays the same way. One machine serves at a time, each with a `newRunner` of its own.
 */
export async function openServer(dataDir, { newRunner, ...outside }, firstName = "first") {
  const store = outside.store ?? (await openStore({ dataDir }));
  const keys = await loadKeys(store, dataDir, "a key for tests of recipes");
  const machines = new Map();
  let services, worker, beat, lookForStates;
  let starts = 0;

  /** Starts a server on this machine, which beats until the one before is taken for dead. */
  async function moveTo(name) {
    const runner = machines.get(name) ?? machines.set(name, newRunner()).get(name);
    services = {
      clouds,
      ...outside,
      runner,
      store,
      keys,
      memoryMb: Infinity,
      env: {},
      secrets: [],
      serverDir: { id: name, dir: dataDir },
    };
    worker = { id: `${firstName}-${++starts}`, serverDir: name };
    beat = heartbeat(store, worker);
    for (let count = 0; count <= (starts > 1 ? maxMissedBeats : 0); count++) await beat();
    await tellOfLostServers(services);
    lookForStates = watchKeptStates(services);
    await lookForStates();
  }
  await moveTo(firstName);
  const inHand = new Map();
  const lastServed = new Map();
  let news = Promise.withResolvers();
  const wake = () => news.resolve();

  async function sendDue() {
    for (;;) {
      const due = await dueMessages(store.db, { worker: worker.id, busyWith: new Set(), limit: 16 });
      if (due.length === 0) return;
      for (const sending of await store.write((tx) => claimMessages(tx, due, worker.id))) {
        await deliver(services, sending);
      }
    }
  }

  async function heedInterrupts() {
    for (const { id, interrupt } of await interruptsOf(store.db, [...inHand.keys()])) inHand.get(id)?.(interrupt);
  }

  function start(run) {
    const [interrupt, halt] = [new AbortController(), new AbortController()];
    function heed(why) {
      if (why) interrupt.abort(new Interrupted(why));
      if (why === "cancel") halt.abort();
    }
    heed(run.interrupt);
    inHand.set(run.id, heed);
    lastServed.set(run.ref.repo, Date.now());
    void execute(services, run, {
      admit: openAdmission(services),
      signal: interrupt.signal,
      halt: halt.signal,
      wake,
      onFinished() {},
    })
      .catch((error) => services.log.error(error))
      .finally(() => {
        inHand.delete(run.id);
        wake();
      });
  }

  return {
    store,
    moveTo,
    /** Another live server on the same store, which works only when it is told to. */
    replica: (name) => openServer(dataDir, { newRunner, ...outside, store }, name),
    beat: () => beat().then(() => tellOfLostServers(services)),
    lookForStates: () => lookForStates(),
    lookAtWaitingPulls: () => lookAtWaitingPulls(services),
    runner: () => services.runner,

    async receive(event, forge) {
      await receiveEvent({ ...services, forge }, event);
      if (inHand.size > 0) wake();
    },

    /** Does all that is due. True if nothing is left, and false if something waits for a later time. */
    async work() {
      for (;;) {
        news = Promise.withResolvers();
        const isIdle = inHand.size === 0;
        await heedInterrupts();
        await sendDue();
        const heads = await laneHeads(store.db, worker, new Set(inHand.keys()));
        const head = pickNext(heads, { hasRoom: isIdle, lastServed });
        if (head) start(await store.write((tx) => claimRun(tx, head, worker)));
        else if (isIdle) return heads.length + (await readBacklog(store.db)).unsent === 0;
        if (inHand.size > 0) await news.promise;
      }
    },

    close: () => store.close(),
  };
}
