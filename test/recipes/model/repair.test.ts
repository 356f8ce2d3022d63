import fc from "fast-check";
import { expect, test } from "vitest";
import { heldLocks } from "../../../src/adapters/store/locks.ts";
import { checkForDrift } from "../../support/drifted.ts";
import { dataResources, dataRoot, owners } from "../../support/hcl.ts";
import { startRecipeWorld } from "../../support/recipe-world.ts";
import { faultsIn } from "./faults.ts";

const count = Math.ceil(Number(process.env.MODEL_GAMES ?? 300) / 10);
const seed = Number(process.env.SEED ?? 1);

const disturbances = ["plan", "withdraw", "edit", "byHand", "pushRoot", "pushOther", "close", "toggle", "pr", "check"];
const people = ["alice", "carol", "bob"];

const move = (acts, who = people) =>
  fc.record({
    act: fc.constantFrom(...acts),
    by: fc.constantFrom(...who),
    isHeard: fc.constantFrom(true, true, false),
  });

const fault = fc.record({
  kind: fc.constantFrom("none", "none", "none", "hang", "clock", "upload", "vanish"),
  atCall: fc.nat(30),
  choice: fc.nat(59),
});

/** A round leans towards an apply, which may have been asked for before its approval. */
const round = fc.tuple(
  move(["plan"], ["bob", ...people]),
  fc.array(move([...disturbances, "wait", "wait", "wait", "wait"]), { maxLength: 2 }),
  move(["approve"], ["alice", "carol", ...people]),
  fc.array(fc.oneof(move(disturbances), move(["plan"])), { maxLength: 2 }),
  fc.tuple(move(["apply"]), fault).map(([apply, mishap]) => ({ ...apply, fault: mishap })),
);

test("random repairs from a drift issue apply nothing that was not approved as shown", {
  timeout: 600_000,
}, async () => {
  const games = fc.sample(fc.array(round, { minLength: 1, maxLength: 2 }), { seed, numRuns: count, unbiased: true });
  const tally = { applied: 0, refused: 0 };
  for (const [index, rounds] of games.entries()) {
    const world = await startRecipeWorld({ stepMs: 1000, config: { limits: { commands_per_minute: 1000 } } });
    await play(world, rounds.flat(2), `Game ${index + 1} of SEED=${seed}`, tally).finally(() => world.close());
  }
  expect(Math.min(tally.applied, tally.refused)).toBeGreaterThanOrEqual(count / 6);
});

/** The truth is kept as the people know it. Every value is a word that appears nowhere else. */
async function play(world, moves, name, tally) {
  const truth = { code: "code-0", isOn: true, author: undefined, approvals: [], holder: undefined };
  const config = () => ({ ".github/leadline.yml": `drift: { schedule: "0 6 * * *", repair: ${truth.isOn} }` });
  const root = () => dataRoot("net", { vpc: truth.code });
  const repo = await world.repo("acme/model", { ...owners("alice", "carol"), ...config(), ...root() });
  const [log, inCloud] = [[], () => world.cloud.inputs("state", "net").vpc];
  const told = (what) => `${name}: ${what}, after:\n${log.join("\n")}`;
  const faults = faultsIn(world, told);
  let words = 0;
  const byHand = () => world.cloud.moveState("state", "net", { vpc: `hand-${++words}` });
  await repo.applyByHand("net");
  byHand();
  await checkForDrift(world, repo);
  const [issue] = repo.issues();
  const isLive = () => truth.isOn && issue.held.state === "open";

  const steps = {
    byHand,
    plan(by) {
      if (isLive() && by !== truth.author) Object.assign(truth, { author: by, approvals: [] });
      return issue.comment(by, "/plan");
    },
    async approve(by) {
      const shown = (await issue.comments()).findLast(({ kind }) => kind === "plan")?.body ?? "";
      truth.approvals.push({ by, shown, id: await issue.comment(by, "/approve") });
    },
    withdraw(by) {
      truth.approvals = truth.approvals.filter((one) => one.by !== by);
      return issue.comment(by, "/approve cancel");
    },
    async edit() {
      const last = truth.approvals.pop();
      if (last) await issue.editComment(last.by, last.id, "/approve\n\nEdited.");
    },
    pushRoot: () => ((truth.code = `code-${++words}`), repo.push(root())),
    pushOther: () => repo.push({ "README.md": `${++words}\n` }),
    close: () => (issue.held.state = issue.held.state === "open" ? "closed" : "open"),
    toggle: () => ((truth.isOn = !truth.isOn), repo.push(config())),
    check: () => checkForDrift(world, repo),
    wait: (by) => issue.comment(by, "/apply --when-ready"),
    apply: (by) => issue.comment(by, "/apply"),
    /** A PR applies and holds the lock, or the one that does is closed. */
    async pr() {
      if (truth.holder) return truth.holder.close().then(() => (truth.holder = undefined));
      truth.holder = await repo.open({ by: "bob", files: { "net/pr.tf": dataResources({ pr: `pr-${++words}` }) } });
      await truth.holder.say("bob", "/plan");
      await truth.holder.comment("alice", "/approve");
      await truth.holder.say("bob", "/apply");
    },
  };

  /** Neither a person nor a PR changes the cloud in `act`, so whatever does is the issue's apply. */
  async function watch(act) {
    const [before, uploads] = [inCloud(), world.cloud.uploads()];
    const lastId = (await issue.comments()).at(-1)?.id ?? 0;
    await act();
    const mayApply = isLive() && !truth.holder;
    await world.settled();
    const kinds = (await issue.comments()).flatMap(({ id, kind }) => (id > lastId && kind) || []);
    log.push(`  -> ${kinds.join(", ")}`);
    tally.refused += kinds.filter((kind) => kind === "refusal").length;
    expect(kinds, told("leadline failed")).not.toContain("error");
    const applies = world.cloud.uploads() - uploads;
    if (applies === 0) return;

    tally.applied++;
    expect([applies, kinds.includes("apply")], told("An apply was doubled, or not reported")).toEqual([1, true]);
    expect(mayApply, told("Applied while closed, off or locked")).toBe(true);
    const values = before === truth.code ? [] : [before, truth.code];
    const covers = ({ by, shown }) =>
      by !== "bob" && by !== truth.author && !shown.includes("🔒") && values.every((one) => shown.includes(`"${one}"`));
    expect(truth.approvals.some(covers), told("Applied without an approval")).toBe(true);
    expect([before, truth.code], told("Applied what the default branch does not have")).toContain(inCloud());
  }

  for (const { act, by, isHeard, fault: mishap = { kind: "none" } } of moves) {
    log.push(`${by}: ${act}${isHeard ? "" : ", with no webhook for a push"}, fault ${JSON.stringify(mishap)}`);
    const hear = world.github.interceptWebhooks("acme/model push", (_, post) => isHeard && post());
    const end = faults.arm(mishap);
    const isOwnChange = act === "byHand" || (act === "pr" && !truth.holder);
    if (isOwnChange) await steps[act](by);
    await watch(() => isOwnChange || steps[act](by));
    end();
    hear();
    await faults.mend({ steps: { approve: () => steps.approve("carol"), apply: () => steps.apply("bob") } });
    const locks = await heldLocks(world.server.store.db, { repo: repo.name, number: issue.number });
    expect(locks, told("A lock outlasted its verification")).toEqual([]);
  }
  expect(repo.allStatuses().filter(({ sha }) => /^0+$/.test(sha))).toEqual([]);
}
