// How soon `serve` is ready, and what memory it and its spare runner hold.
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { dataRoot, owners } from "../../test/support/hcl.ts";
import { startWorld } from "../../test/support/world.ts";
import { spread, timed } from "./figures.ts";

const starts = 5;
const idleMs = 30_000;
const rootsPerPull = 5;
const plansPerReading = 100;
const plans = 500;

export async function measureStart() {
  await using cleanup = new AsyncDisposableStack();
  const world = cleanup.adopt(await startWorld(), (it) => it.close());
  const readyMs = [];
  while (readyMs.length < starts) {
    await world.serve.stop();
    readyMs.push(await timed(() => Promise.race([world.serve.start(), untilReady(world.serve.url)])));
  }
  await sleep(idleMs);
  const memory = Object.entries(memoryOf(world)).map(([what, megabytes]) =>
    spread(`idle: ${what}`, [megabytes], "MiB"),
  );
  return [spread("start to ready", readyMs), ...memory];
}

export async function measureMemory() {
  await using cleanup = new AsyncDisposableStack();
  const world = cleanup.adopt(await startWorld(), (it) => it.close());
  const repo = await world.github.repo("acme/infra", owners("alice"));
  const rows = [];
  async function note(done, afterMs) {
    await sleep(afterMs);
    rows.push({ plans: done, "idle for (s)": afterMs / 1000, ...memoryOf(world) });
  }

  await note(0, 2000);
  for (let done = rootsPerPull; done <= plans; done += rootsPerPull) {
    const roots = Array.from({ length: rootsPerPull }, (_, n) => dataRoot(`root-${n}`, { item: `plan ${done + n}` }));
    const pull = await repo.open({ by: "bob", files: Object.assign({}, ...roots) });
    const { body } = await pull.next();
    if (!body.includes(`${rootsPerPull} to add`)) throw new Error(`Not every root was planned:\n${body}`);
    await pull.close();
    if (done % plansPerReading === 0) await note(done, 2000);
  }
  await note(plans, idleMs);
  return rows;
}

/** Looks more often than `serve.start` does. */
async function untilReady(url) {
  while (!(await fetch(`${url}/readyz`).catch(() => undefined))?.ok) await sleep(20);
}

/** Resident memory counts Node's own program in every process. What is private to a process leaves that out. */
function memoryOf({ dataDir }) {
  const server = childrenOf(process.pid).find((pid) => read(pid, "environ").includes(dataDir));
  const spare = descendantsOf(server);
  const total = (pids, field) =>
    Math.round(pids.reduce((sum, pid) => sum + Number(field.exec(read(pid, "status"))?.[1] ?? 0), 0) / 1024);
  const [resident, own] = [/VmRSS:\s+(\d+)/, /RssAnon:\s+(\d+)/];
  return {
    "server, resident": total([server], resident),
    "server, private": total([server], own),
    "spare, resident": total(spare, resident),
    "spare, private": total(spare, own),
  };
}

function descendantsOf(pid) {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

function childrenOf(pid) {
  return readdirSync(`/proc/${pid}/task`).flatMap((task) => read(pid, `task/${task}/children`).match(/\d+/g) ?? []);
}

function read(pid, file) {
  return readFileSync(`/proc/${pid}/${file}`, "utf8");
}
