import { hkdfSync, randomBytes } from "node:crypto";
import { copyFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, afterEach, describe, expect, test, vi } from "vitest";
import {
  ClaimLostError,
  claimedRun,
  claimRun,
  finishRun,
  requeueRun,
  unfinishedRuns,
} from "../../../src/adapters/store/claims.ts";
import { databaseNow } from "../../../src/adapters/store/clock.ts";
import { readBacklog } from "../../../src/adapters/store/figures.ts";
import { addHistory, readHistory } from "../../../src/adapters/store/history.ts";
import { claimServerDir } from "../../../src/adapters/store/server-dir.ts";
import { loadKeys } from "../../../src/adapters/store/keys.ts";
import { changeLock, heldLocks, takeLocks } from "../../../src/adapters/store/locks.ts";
import { readNote, writeNote } from "../../../src/adapters/store/notes.ts";
import { addMessage } from "../../../src/adapters/store/outbox.ts";
import { latestReceipt, revisionsShown } from "../../../src/adapters/store/receipts.ts";
import { driftSchedules, identifyRepository, setDriftSchedule } from "../../../src/adapters/store/repos.ts";
import { cancelRunsBefore, restartPlansOfOtherHeads } from "../../../src/adapters/store/cancelling.ts";
import { DocumentError } from "../../../src/adapters/store/documents.ts";
import { pullRecord, planRecord, rootRecord } from "../../support/records.ts";
import { prune } from "../../../src/adapters/store/prune.ts";
import { openPullsOf, pullsLinkingTo, readRecord, saveRecord } from "../../../src/adapters/store/pulls.ts";
import { addRun, findRun, listRuns, updateRun } from "../../../src/adapters/store/runs.ts";
import { putSecret, readSecret } from "../../../src/adapters/store/secrets.ts";
import { claimMessages, dueMessages, settleMessage } from "../../../src/adapters/store/sending.ts";
import { openStore, visitStore } from "../../../src/adapters/store/store.ts";
import { noteLook, watchedPulls } from "../../../src/adapters/store/watched.ts";
import { syncRun } from "../../../src/core/record/run.ts";
import { heartbeat } from "../../../src/worker/health/heartbeat.ts";
import { startPostgres } from "../../support/postgres.ts";
import { claimNext, commandRun, pull, readyHeads, tempFolder, testStore } from "../../support/store.ts";

const postgres = await startPostgres();
afterAll(() => postgres.close());
afterEach(() => vi.useRealTimers());

const [one, two] = [pull(1), pull(2)];
const [ann, ben] = [
  { id: "ann", serverDir: "a" },
  { id: "ben", serverDir: "b" },
];
const key = "0123456789abcdef";
const dayMs = 86_400_000;

const stepOwnClock = (ms) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });

/** Moves the database's clock, and stops it there. */
async function later({ db, dialect }, ms) {
  if (dialect === "sqlite") return stepOwnClock(ms);
  const then = (await databaseNow(db)) + ms;
  await sql.raw(`create or replace function now_ms() returns bigint language sql as 'select ${then}'`).execute(db);
}

const comment = (ref, name, text, more = {}) => ({ ref, op: "comment", key: name, kind: "notice", text, ...more });
const status = (ref, description) => ({
  ref,
  op: "status",
  sha: "abc",
  status: { context: "leadline/plan", state: "pending", description },
});
const record = (ref, state, links = []) => pullRecord([], { ref, state, links });
const receipt = (commentId) => ({ commentId, nodeId: `n${commentId}`, shown: { at: commentId } });

async function addAll(store, add, values) {
  const results = [];
  for (const value of values) results.push(await store.write((tx) => add(tx, value)));
  return results;
}

async function takeMessages(store, worker = "ann") {
  const due = await dueMessages(store.db, { worker, busyWith: new Set(), limit: 10 });
  const taken = due.length > 0 ? await store.write((tx) => claimMessages(tx, due, worker)) : [];
  return taken.toSorted((a, b) => a.seq - b.seq);
}

/** Sends all that is stored, round by round. `refuses` picks what GitHub does not take. */
async function sendAll(store, refuses = () => false) {
  const rounds = [];
  for (let taken = await takeMessages(store); taken.length > 0; taken = await takeMessages(store)) {
    for (const sending of taken) {
      const refused = { state: "waiting", delayMs: sending.tries < 4 ? 0 : 60_000 };
      const delivery = refuses(sending.read()) ? refused : { state: "sent", receipt: receipt(sending.seq) };
      await store.write((tx) => settleMessage(tx, sending, delivery));
    }
    rounds.push(
      taken.map(({ read }) => read()).map((message) => message.text ?? message.status?.description ?? message.op),
    );
  }
  return rounds;
}

describe.each(["sqlite", "postgres"])("%s", (dialect) => {
  const newLocation = async () => ({
    dataDir: await tempFolder(),
    databaseUrl: dialect === "postgres" ? await postgres.newDatabase() : undefined,
  });
  const newStore = async () => testStore(await newLocation());

  describe("opening", () => {
    test("it is migrated once, and keeps its data", async () => {
      const location = await newLocation();
      // One folder has one server, so only PostgreSQL sees several start together.
      const stores = await Promise.all(
        Array.from({ length: dialect === "postgres" ? 3 : 1 }, () => testStore(location)),
      );
      await stores[0].write((tx) => writeNote(tx, "kept", "yes"));
      const again = await testStore(location);
      expect((await sql`select version from format`.execute(again.db)).rows).toEqual([{ version: 1 }, { version: 2 }]);
      expect(await readNote(again.db, "kept")).toBe("yes");
    });

    test("a newer format is refused, also by a server that is running", async () => {
      const location = await newLocation();
      const store = await testStore(location);
      await sql`insert into format (version) values (99)`.execute(store.db);
      const refusal = /format 99, and this leadline knows up to 2.*Run the newer leadline/;
      await expect(openStore(location)).rejects.toThrow(refusal);
      await expect(visitStore(location)).rejects.toThrow(refusal);
      await expect(store.check()).rejects.toThrow(refusal);
    });

    test("a visit does not migrate an older format", async () => {
      const location = await newLocation();
      const store = await testStore(location);
      await sql`delete from format`.execute(store.db);
      await expect(visitStore(location)).rejects.toThrow(/format 0, and this leadline needs 2/);
      expect((await sql`select version from format`.execute(store.db)).rows).toEqual([]);
    });

    test("a wrong or short key is refused", async () => {
      const { dataDir, ...location } = await newLocation();
      const store = await testStore({ dataDir, ...location });
      const keys = await loadKeys(store, dataDir, key);
      expect(await loadKeys(store, dataDir, `${key}\n`)).toEqual(keys);
      await expect(loadKeys(store, dataDir, `${key}x`)).rejects.toThrow(/not the one that this database's plans/);
      await expect(loadKeys(store, dataDir, "short")).rejects.toThrow(/fewer than 16/);
      const withoutKey = dialect === "postgres" ? /LEADLINE_SECRET_KEY.* is not set/ : /not the one/;
      await expect(loadKeys(store, dataDir, undefined)).rejects.toThrow(withoutKey);
    });

    test("a data folder takes a second server only with PostgreSQL, and keeps its name", async () => {
      const location = await newLocation();
      const first = claimServerDir(location);
      if (dialect === "sqlite") expect(() => claimServerDir(location)).toThrow(/Another leadline server is using/);
      else {
        const second = claimServerDir(location);
        second.release();
        expect(second.id).not.toBe(first.id);
      }
      first.release();
      const next = claimServerDir(location);
      next.release();
      expect(next.id).toBe(first.id);
    });
  });

  describe("writes", () => {
    test("one that throws stores nothing", async () => {
      const store = await newStore();
      const failing = store.write((tx) => addRun(tx, syncRun(one)).then(() => Promise.reject(new Error("midway"))));
      await expect(failing).rejects.toThrow("midway");
      expect(await readBacklog(store.db)).toEqual({ queued: 0, running: 0, unsent: 0 });
    });

    test("they never overlap", async () => {
      const store = await newStore();
      const count = async (tx) => writeNote(tx, "n", String(Number((await readNote(tx, "n")) ?? 0) + 1));
      await Promise.all(Array.from({ length: 30 }, () => store.write(count)));
      expect(await readNote(store.db, "n")).toBe("30");
    });
  });

  describe("runs", () => {
    test("a command is stored once, and waiting looks at a PR become one with the newest head", async () => {
      const store = await newStore();
      const runs = [
        commandRun(one, "plan", 2 ** 40),
        commandRun(one, "plan", 2 ** 40),
        syncRun(one, "a"),
        syncRun(one, "b"),
        syncRun(one),
      ];
      expect(await addAll(store, addRun, runs)).toEqual([true, false, true, false, false]);
      expect((await unfinishedRuns(store.db)).map(({ request }) => request)).toEqual([
        runs[0].request,
        { kind: "sync", head: "b" },
      ]);
    });

    test("one PR's go in order, while another PR's and a /cancel go beside them", async () => {
      const store = await newStore();
      await addAll(store, addRun, [
        commandRun(one, "plan", 1),
        commandRun(one, "apply", 2),
        commandRun(two, "plan", 3),
        commandRun(one, "cancel", 4),
      ]);
      const taken = [await claimNext(store, ann), await claimNext(store, ben), await claimNext(store, ben)];
      expect(taken.map(({ request }) => request.ask.commentId)).toEqual([1, 3, 4]);
      expect(await claimNext(store, ben)).toBeUndefined();

      await store.write((tx) => requeueRun(tx, taken[0].id, { delayMs: 60_000, failures: 1 }));
      expect(await claimNext(store, ben)).toBeUndefined();
      await store.write((tx) => finishRun(tx, taken[0].id));
      expect((await claimNext(store, ben)).request.ask.commentId).toBe(2);
    });

    test("of two workers that saw the same run, one gets it", async () => {
      const store = await newStore();
      await addAll(store, addRun, [syncRun(one)]);
      const [head] = await readyHeads(store, ann);
      const claims = await Promise.all([ann, ben].map((worker) => store.write((tx) => claimRun(tx, head, worker))));
      expect(claims.filter(Boolean)).toHaveLength(1);
    });

    test("/cancel goes by the order of comments, not of webhooks", async () => {
      const store = await newStore();
      await addAll(store, addRun, [
        commandRun(one, "apply", 30),
        syncRun(one),
        commandRun(one, "cancel", 20),
        commandRun(one, "plan", 10),
        commandRun(two, "plan", 5),
      ]);
      await store.write(async (tx) =>
        cancelRunsBefore(
          tx,
          (await unfinishedRuns(tx)).find(({ effect }) => effect === "cancels"),
        ),
      );
      await addAll(store, addRun, [commandRun(one, "apply", 15), commandRun(one, "apply", 25)]);
      const cancelled = (await unfinishedRuns(store.db)).filter(({ interrupt }) => interrupt === "cancel");
      expect(cancelled.map(({ request }) => request.ask?.commentId ?? "sync")).toEqual(["sync", 10, 15]);
    });

    test.each([
      { name: "plan", head: "old", want: "restart" },
      { name: "plan", head: undefined, want: "restart" },
      { name: "plan", head: "new", want: undefined },
      { name: "apply", head: "old", want: undefined },
    ])("a push tells a running $name of $head: $want", async ({ name, head, want }) => {
      const store = await newStore();
      await addAll(store, addRun, [commandRun(one, name, 1)]);
      const { id } = await claimNext(store, ann);
      await store.write((tx) => updateRun(tx, id, { head }).then(() => restartPlansOfOtherHeads(tx, one, "new")));
      expect((await findRun(store.db, { id })).interrupt).toBe(want);
    });
  });

  describe("workers", () => {
    async function annIsBusy() {
      const store = await newStore();
      const [annBeats, benBeats] = [heartbeat(store, ann), heartbeat(store, ben)];
      await annBeats();
      await addAll(store, addRun, [commandRun(one, "apply", 1)]);
      const beats = async (count) => {
        for (let beat = 0; beat < count; beat++) await benBeats();
      };
      return { store, run: await claimNext(store, ann), annBeats, beats };
    }

    test("a silent one loses its run and its messages, and can store nothing more", async () => {
      const { store, run, beats } = await annIsBusy();
      await addAll(store, addMessage, [comment(one, "k", "hello")]);
      await takeMessages(store, "ann");
      await beats(7);
      expect([await claimNext(store, ben), await takeMessages(store, "ben")]).toEqual([undefined, []]);
      await beats(1);
      expect(await claimNext(store, ben)).toMatchObject({ id: run.id, starts: 2 });
      expect(await takeMessages(store, "ben")).toMatchObject([{ tries: 2 }]);
      await expect(claimedRun(store.db, run)).rejects.toThrow(ClaimLostError);
    });

    test("an outage that silences everyone is held against nobody", async () => {
      const { store, run, annBeats, beats } = await annIsBusy();
      await beats(1);
      await later(store, 3_600_000);
      await beats(6);
      await annBeats();
      await beats(6);
      expect(await claimedRun(store.db, run)).toMatchObject({ state: "running" });
    });

    test("a restarted server takes its folder's work back at once", async () => {
      const { store, run } = await annIsBusy();
      const successor = { id: "ann's successor", serverDir: ann.serverDir };
      await heartbeat(store, successor)();
      expect(await claimNext(store, successor)).toMatchObject({ id: run.id });
    });

    test("an apply that may be running is handed to no other folder until its time is up", async () => {
      const { store, run, beats } = await annIsBusy();
      const attempt = {
        id: "x",
        serverDir: ann.serverDir,
        rootName: "a",
        planId: "p",
        approvers: [],
        startedAt: 0,
        endsBy: Date.now() + 600_000,
      };
      await store.write((tx) => updateRun(tx, run.id, { attempt }));
      await beats(8);
      expect(await readyHeads(store, ben)).toEqual([]);
      expect(await readyHeads(store, { id: "new", serverDir: ann.serverDir })).toMatchObject([{ isUrgent: true }]);
      await later(store, 600_001);
      expect(await claimNext(store, ben)).toMatchObject({ attempt });
    });
  });

  describe("messages", () => {
    test("each PR's go in order, and one that changes nothing is skipped", async () => {
      const store = await newStore();
      const final = { isFinal: true };
      await addAll(store, addMessage, [
        status(one, "a"),
        status(one, "a"),
        comment(one, "reply", "b", final),
        comment(one, "reply", "b again", final),
        status(one, "c"),
        comment(two, "reply", "d"),
        { ref: one, op: "react", commentId: 7 },
      ]);
      expect(await sendAll(store)).toEqual([["a", "d", "react"], ["b"], ["c"]]);
    });

    test("a comment that keeps being refused holds up later comments, but no status", async () => {
      const store = await newStore();
      await addAll(store, addMessage, [comment(one, "1", "refused"), comment(one, "2", "next"), status(one, "done")]);
      const sent = (await sendAll(store, ({ text }) => text === "refused")).flat();
      expect(sent).toEqual(["refused", "refused", "refused", "refused", "done"]);
      await later(store, 60_000);
      expect(await sendAll(store)).toEqual([["refused"], ["next"]]);
    });

    test("progress does not pile up during an outage", async () => {
      const store = await newStore();
      await addAll(
        store,
        addMessage,
        ["1", "2", "3", "4"].map((text) => comment(one, "p", text, { kind: "progress" })),
      );
      expect(await sendAll(store)).toEqual([["1"], ["4"]]);
    });

    test("of two workers that post the same comment, the first to finish counts", async () => {
      const store = await newStore();
      await addAll(store, addMessage, [comment(one, "k", "text", { revision: "r1" })]);
      const [[slow], [quick]] = [await takeMessages(store), await takeMessages(store)];
      const settle = (sending, id) =>
        store.write((tx) => settleMessage(tx, sending, { state: "sent", receipt: receipt(id) }));
      expect([await settle(quick, 8), await settle(slow, 9)]).toEqual([true, false]);
      expect(await latestReceipt(store.db, one, "k")).toEqual(receipt(8));
      expect(await revisionsShown(store.db, one)).toEqual(new Map([["r1", { at: 8 }]]));
    });
  });

  test("root locks are taken all or none, and an unsaved one bars even its holder", async () => {
    const store = await newStore();
    const take = async (ref, ...names) => {
      const wanted = names.map((name) => ({ location: name, rootName: name }));
      return (await store.write((tx) => takeLocks(tx, ref, wanted))).map(({ location }) => location);
    };
    const change = (holder, from, to) => store.write((tx) => changeLock(tx, { location: "a", holder, from, to }));
    expect([await take(one, "a"), await take(two, "b", "a")]).toEqual([[], ["a"]]);
    expect(await heldLocks(store.db)).toMatchObject([{ location: "a", holder: one }]);
    expect([await change(two, "held", "ended"), await change(one, "held", "unsaved")]).toEqual([false, true]);
    expect(await take(one, "a")).toEqual(["a"]);
    await change(one, "unsaved", "ended");
    expect(await take(two, "b", "a")).toEqual([]);
  });

  test("a new root lock has the other PRs on that root looked at again, once", async () => {
    const store = await newStore();
    const roots = [rootRecord({ plan: planRecord({}, { stateLocation: "a" }) })];
    await addAll(
      store,
      saveRecord,
      [one, two].map((ref) => pullRecord(roots, { ref })),
    );
    const take = () => store.write((tx) => takeLocks(tx, one, [{ location: "a", rootName: "a" }]));
    await take();
    const { id, ref } = await claimNext(store, ann);
    await store.write((tx) => finishRun(tx, id));
    await take();
    expect([ref, await unfinishedRuns(store.db)]).toEqual([two, []]);
  });

  test("a secret is sealed to its key and its place", async () => {
    const store = await newStore();
    const [sealing, place] = [randomBytes(32), { ref: one, name: "plan" }];
    await store.write((tx) => putSecret(tx, sealing, place, Buffer.from("canary\0\xff")));
    expect(String(await readSecret(store.db, sealing, place))).toBe("canary\0\xff");
    expect((await store.db.selectFrom("secrets").selectAll().executeTakeFirst()).sealed.includes("canary")).toBe(false);
    await expect(readSecret(store.db, randomBytes(32), place)).rejects.toThrow(/authenticate/);
    await store.db.updateTable("secrets").set({ pull: 2 }).execute();
    await expect(readSecret(store.db, sealing, { ...place, ref: two })).rejects.toThrow(/authenticate/);
  });

  test("a PR is watched from its first wait until its last ends", async () => {
    const store = await newStore();
    const merging = { ...record(one, "open"), automerge: { head: "abc", state: "waiting" } };
    await later(store, 0);
    await addAll(store, saveRecord, [merging, record(two, "open")]);
    await later(store, 5000);
    await addAll(store, saveRecord, [merging]);
    await store.write((tx) => noteLook(tx, one));
    const about = (ms) => expect.closeTo(ms, -3);
    expect(await watchedPulls(store.db)).toEqual([{ ...one, watchedMs: about(5000), idleMs: about(0) }]);
    await addAll(store, saveRecord, [{ ...merging, state: "merged" }]);
    expect(await watchedPulls(store.db)).toEqual([]);
  });

  test("a PR's record and links are replaced whole, and its history only grows", async () => {
    const store = await newStore();
    const linked = { ...record(one, "open", [{ kind: "companion", ref: two }]), paths: ["nul \0 and 🌊"] };
    await addAll(store, saveRecord, [linked]);
    expect([await readRecord(store.db, one), await pullsLinkingTo(store.db, two)]).toEqual([linked, [one]]);
    await addAll(store, saveRecord, [record(one, "closed")]);
    expect([await openPullsOf(store.db, one.repo), await pullsLinkingTo(store.db, two)]).toEqual([[], []]);

    const originals = ["first", "edited"].map((digest) => ({
      source: "comment",
      id: 1,
      by: "al",
      at: 1,
      signals: [],
      digest,
    }));
    await store.write((tx) => addHistory(tx, one, { originals }));
    expect((await readHistory(store.db, one)).originals).toEqual([originals[0]]);
  });

  describe("repositories", () => {
    const note = (store, id, name) => store.write((tx) => identifyRepository(tx, name, { id, name }));
    const moved = pull(1, "corp/platform");

    async function inUse() {
      const store = await newStore();
      const sealing = randomBytes(32);
      await store.write(async (tx) => {
        await saveRecord(tx, record(one, "open"));
        await saveRecord(tx, record(pull(7, "acme/jobs"), "open", [{ kind: "companion", ref: one }]));
        await takeLocks(tx, one, [{ location: "a", rootName: "a" }]);
        await putSecret(tx, sealing, { ref: one, name: "plan" }, Buffer.from("sealed"));
        await addRun(tx, commandRun(one, "apply", 1));
        await addMessage(tx, status(one, "a"));
        await setDriftSchedule(tx, one.repo, "0 4 * * *");
      });
      return { store, open: (ref) => readSecret(store.db, sealing, { ref, name: "plan" }) };
    }

    test("a transfer keeps everything, under either name", async () => {
      const { store, open } = await inUse();
      for (const name of [one.repo, moved.repo]) await note(store, "5", name);
      for (const ref of [one, moved]) {
        expect((await readRecord(store.db, ref)).ref).toEqual(moved);
        expect(String(await open(ref))).toBe("sealed");
        expect(await heldLocks(store.db, ref)).toMatchObject([{ holder: moved }]);
        expect(await addAll(store, addRun, [commandRun(ref, "apply", 1)])).toEqual([false]);
      }
      expect((await readRecord(store.db, pull(7, "acme/jobs"))).links).toEqual([{ kind: "companion", ref: moved }]);
      expect((await claimNext(store, ann)).ref).toEqual(moved);
      expect((await takeMessages(store))[0].read().ref).toEqual(moved);
      expect(await driftSchedules(store.db)).toMatchObject([{ repo: moved.repo, schedule: "0 4 * * *" }]);

      await note(store, "5", one.repo);
      expect((await readRecord(store.db, moved)).ref).toEqual(one);
    });

    test("one that was known only by name is found under its new one", async () => {
      const { store, open } = await inUse();
      await store.write((tx) => identifyRepository(tx, one.repo, { id: "5", name: moved.repo }));
      expect(String(await open(moved))).toBe("sealed");
    });

    test("another that takes its name inherits nothing, and its lock stands", async () => {
      const { store, open } = await inUse();
      await note(store, "5", one.repo);
      await note(store, "6", one.repo);
      expect([await readRecord(store.db, one), await open(one), await heldLocks(store.db, one)]).toEqual([
        undefined,
        undefined,
        [],
      ]);
      expect(await heldLocks(store.db)).toMatchObject([{ holder: pull(1, "acme/infra.replaced-5") }]);
      await note(store, "5", moved.repo);
      expect(String(await open(moved))).toBe("sealed");
    });
  });

  test.each([
    { name: "is not JSON", json: "{", says: /is damaged/ },
    { name: "is cut off in its compressed form", json: "brotli:G/8", says: /is damaged/ },
    { name: "lacks a field", json: '{"version":2,"value":{"kind":"command"}}', says: /is damaged.*command/s },
    { name: "is from a newer leadline", json: '{"version":9,"value":{}}', says: /version 9, and 2 is the newest/ },
  ])("a document that $name is refused on read", async ({ json, says }) => {
    const store = await newStore();
    await addAll(store, addRun, [syncRun(one)]);
    await store.db.updateTable("runs").set({ request_json: json }).execute();
    const error = await unfinishedRuns(store.db).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(DocumentError);
    expect(error.message).toMatch(says);
  });

  test("a large record is stored compressed, and read whole", async () => {
    const store = await newStore();
    const large = { ...record(one, "open"), paths: Array.from({ length: 30_000 }, (_, n) => `módulo/${n}.tf`) };
    await addAll(store, saveRecord, [large]);
    const { record_json } = await store.db.selectFrom("pulls").selectAll().executeTakeFirst();
    expect(record_json.length).toBeLessThan(100_000);
    expect(await readRecord(store.db, one)).toEqual(large);
  });

  test("a database's clock that is set back holds up no retry", async () => {
    const store = await newStore();
    const beat = heartbeat(store, ann);
    await beat();
    await addAll(store, addRun, [syncRun(one)]);
    const { id } = await claimNext(store, ann);
    await store.write((tx) => requeueRun(tx, id, { delayMs: 60_000, failures: 1 }));
    await later(store, -dayMs);
    expect(await readyHeads(store, ann)).toEqual([]);
    await beat();
    expect(await readyHeads(store, ann)).toMatchObject([{ id }]);
  });

  test("the history of a PR that never got a record is pruned, and an open PR's is not", async () => {
    const store = await newStore();
    await addAll(store, saveRecord, [record(two, "open")]);
    const snapshots = [{ at: 1, head: "a", baseBranch: "main", links: [] }];
    await addAll(store, (tx, ref) => addHistory(tx, ref, { snapshots }), [one, two]);
    const kept = async (days) => {
      await later(store, days * dayMs);
      await store.write((tx) => prune(tx, 1));
      return (await store.db.selectFrom("history").select("pull").orderBy("pull").execute()).map((row) => row.pull);
    };
    expect([await kept(7), await kept(2)]).toEqual([[1, 2], [2]]);
  });

  test("old work is pruned, but not the audit trail, an open PR's plans or an unsent reply", async () => {
    const store = await newStore();
    const sealing = randomBytes(32);
    await addAll(store, saveRecord, [record(one, "closed"), record(two, "open")]);
    await addAll(store, (tx, ref) => putSecret(tx, sealing, { ref, name: "plan" }, Buffer.from("x")), [one, two]);
    await addAll(store, addRun, [commandRun(one, "plan", 1), commandRun(one, "apply", 2)]);
    await addAll(
      store,
      finishRun,
      (await unfinishedRuns(store.db)).map(({ id }) => id),
    );
    await addAll(store, addMessage, [comment(one, "old", "sent")]);
    await sendAll(store);
    await addAll(store, addMessage, [comment(one, "new", "unsent")]);
    const kept = async () => {
      await store.write((tx) => prune(tx, 1));
      const runs = await listRuns(store.db, { limit: 9 });
      const secrets = await store.db.selectFrom("secrets").select("pull").orderBy("pull").execute();
      const messages = await store.db.selectFrom("messages").select("slot").orderBy("seq").execute();
      return [
        runs.map(({ request }) => request.command.name),
        secrets.map((row) => row.pull),
        messages.map(({ slot }) => slot),
      ];
    };
    // GitHub could still redeliver the commands.
    await later(store, 7 * dayMs);
    expect(await kept()).toEqual([
      ["apply", "plan"],
      [1, 2],
      ["comment old", "comment new"],
    ]);
    await later(store, 2 * dayMs);
    expect(await kept()).toEqual([["apply"], [2], ["comment new"]]);
  });
});

test("a full SQLite database says so, and works again when there is room", async () => {
  const store = await testStore();
  const fill = () => store.write((tx) => writeNote(tx, "big", "x".repeat(100_000)));
  await sql`pragma max_page_count = 1`.execute(store.db);
  await expect(fill()).rejects.toMatchObject({ code: "SQLITE_FULL" });
  await sql`pragma max_page_count = 1000`.execute(store.db);
  await fill();
  expect(await readNote(store.db, "big")).toHaveLength(100_000);
});

test("every error of a lost PostgreSQL has a code, and the store works again when it is back", async () => {
  const location = { dataDir: await tempFolder(), databaseUrl: await postgres.newDatabase() };
  const store = await testStore(location);
  const cutOff = store.write((tx) => postgres.stop().then(() => writeNote(tx, "n", "lost")));
  await expect(cutOff).rejects.toMatchObject({ code: expect.any(String) });
  await expect(store.check()).rejects.toMatchObject({ code: "ECONNREFUSED" });
  await expect(openStore(location)).rejects.toThrow(/cannot be opened: connect ECONNREFUSED.*DATABASE_URL/);
  await postgres.start();
  await store.write((tx) => writeNote(tx, "n", "back"));
  expect(await readNote(store.db, "n")).toBe("back");
});

test("on PostgreSQL, a server whose clock is ahead does not take over another's apply", async () => {
  const store = await testStore({ dataDir: await tempFolder(), databaseUrl: await postgres.newDatabase() });
  await addAll(store, addRun, [commandRun(one, "apply", 1)]);
  const { id } = await claimNext(store, ann);
  const endsBy = (await databaseNow(store.db)) + 3_600_000;
  const attempt = { id: "a", serverDir: "a", rootName: "net", planId: "p", approvers: [], startedAt: 0, endsBy };
  await store.write((tx) => updateRun(tx, id, { attempt }).then(() => requeueRun(tx, id, { delayMs: 0, failures: 0 })));
  stepOwnClock(dayMs);
  expect([await readyHeads(store, ben), await readyHeads(store, ann)]).toMatchObject([[], [{ id }]]);
});

test.each([
  ["off", "on"],
  ["remote_apply", "remote_apply"],
])("where PostgreSQL's synchronous_commit is %s, a write has it %s", async (level, want) => {
  const databaseUrl = await postgres.newDatabase();
  await postgres.query(`alter database ${databaseUrl.split("/").at(-1)} set synchronous_commit = ${level}`);
  const store = await testStore({ dataDir: await tempFolder(), databaseUrl });
  const { rows } = await store.write((tx) => sql`show synchronous_commit`.execute(tx));
  expect(rows).toEqual([{ synchronous_commit: want }]);
});

test.each([
  { name: "its file is deleted", spoil: (file) => rmSync(file) },
  { name: "its log is deleted", spoil: (file) => rmSync(`${file}-wal`) },
  { name: "a copy takes its place", spoil: (file) => (copyFileSync(file, `${file}.2`), renameSync(`${file}.2`, file)) },
])("SQLite takes no write once $name", async ({ spoil }) => {
  const dataDir = await tempFolder();
  const store = await testStore({ dataDir });
  spoil(join(dataDir, "leadline.db"));
  await expect(store.write((tx) => writeNote(tx, "n", "lost"))).rejects.toThrow(/leadline\.db/);
  await expect(store.check()).rejects.toThrow(/leadline\.db/);
});

test.each(["", " \n", "short"])("a secret.key of %j is refused, unless a database was sealed with it", async (text) => {
  const dataDir = await tempFolder();
  const store = await testStore({ dataDir });
  writeFileSync(join(dataDir, "secret.key"), text);
  await expect(loadKeys(store, dataDir, undefined)).rejects.toThrow(/secret.key` has fewer than 16 characters. Delete/);

  const check = Buffer.from(hkdfSync("sha256", text.trim(), "leadline", "check", 32)).toString("hex");
  await store.write((tx) => writeNote(tx, "key-check", check));
  expect(await loadKeys(store, dataDir, undefined)).toMatchObject({ isWeak: true });
  await store.write((tx) => writeNote(tx, "key-check", "another"));
  await expect(loadKeys(store, dataDir, undefined)).rejects.toThrow(/fewer than 16 characters. Restore/);
});
