import { expect } from "vitest";
import { startRecipeWorld } from "../../support/recipe-world.ts";
import { baseFiles, openActor } from "./actor.ts";
import { faultsIn } from "./faults.ts";

/** Two PRs on one root, in a world of their own. A move throws if leadline has broken a rule. */
export async function setUpTable({ automerge = false } = {}) {
  const world = await startRecipeWorld({ stepMs: 0, config: { limits: { commands_per_minute: 1000 } } });
  const repo = await world.repo("acme/model", baseFiles("model"));
  if (automerge) await repo.push({ ".github/leadline.yml": "automerge: squash\n" });
  // Nothing of leadline's is required, so only its own judgement keeps it from merging.
  await repo.setMerging({ permissions: ["contents: write"], required: ["ci"] });
  await repo.applyByHand("infra");
  const dependency = await repo.open({ by: "bob", files: { "docs.md": "Done.\n" } });
  await dependency.merge();
  await world.settled();
  const actors = [await openActor(repo, "a", dependency.ref), await openActor(repo, "b", dependency.ref)];
  const log = [];
  const held = [];
  const tally = { applied: 0, refused: 0, waited: 0, merged: 0 };
  const merged = new Set();
  const told = (what) => `${what}, after:\n${log.join("\n")}`;
  const inputs = () => world.cloud.inputs("model");
  const faults = faultsIn(world, told);

  /** While leadline may be applying, nobody else acts, so the truth at that moment is not in doubt. */
  async function watchForApplies(act) {
    await world.settled();
    const [before, uploadsBefore] = [inputs(), world.cloud.uploads()];
    const seen = await Promise.all(actors.map(({ pr }) => pr.comments()));
    await act();
    await world.settled();

    const after = inputs();
    const changed = Object.keys(after).filter((name) => after[name] !== before[name]);
    const replies = await Promise.all(
      actors.map(async ({ pr }, index) => (await pr.comments()).filter(({ id }) => id > (seen[index].at(-1)?.id ?? 0))),
    );
    const appliers = actors.filter((_, index) => replies[index].some(({ kind }) => kind === "apply"));
    const reports = replies.flat().filter(({ kind }) => kind === "apply");
    const uploads = world.cloud.uploads() - uploadsBefore;
    expect(uploads, told("An apply was doubled, or not reported")).toBeLessThanOrEqual(reports.length);
    const isApproved = (name) => appliers.some((actor) => actor.isApprovedFor([after[name]]));
    expect(
      changed.filter((name) => !isApproved(name)),
      told("Applied without an approval"),
    ).toEqual([]);
    expect(
      replies.flat().filter(({ kind }) => kind === "error"),
      told("leadline failed"),
    ).toEqual([]);
    for (const [index, { name, pr, truth }] of actors.entries()) {
      const hasGreenHeading = replies[index].some(({ kind, body }) => kind === "apply" && body.includes("### ✅"));
      const isGreen = hasGreenHeading || (await pr.statuses())["leadline/apply"]?.state === "success";
      if (isGreen) expect(after[name], told(`${name} is wrongly green`)).toBe(truth.input);
    }
    await checkMerges();
    return { hasApplied: changed.length > 0, appliers, replies: replies.flat() };
  }

  async function checkMerges() {
    for (const actor of actors) {
      const { name, pr, truth } = actor;
      if (merged.has(actor) || (await pr.state()) !== "merged") continue;
      merged.add(actor);
      tally.merged++;
      const hasApplied = (await pr.comments()).some(({ kind }) => kind === "apply");
      expect(actor.isApprovedFor([]), told(`${name} was merged without an approval`)).toBe(true);
      expect(hasApplied && inputs()[name], told(`${name} was merged unapplied`)).toBe(truth.input);
    }
  }

  /** A move that is no `/apply`, and the looks that no webhook starts. */
  async function watchWaits(actor, perform, fault) {
    let end;
    const { appliers, replies } = await watchForApplies(async () => {
      end = faults.arm(fault);
      await perform();
      await world.settled();
      world.wait(60_000);
      await world.server.lookAtWaitingPulls();
    });
    end();
    log.push(`  with the fault ${JSON.stringify(fault)} -> ${replies.flatMap(({ kind }) => kind ?? []).join(", ")}`);
    for (const one of appliers) expect(one.spendAsk(), told(`${one.name} was applied unasked`)).toBe(true);
    tally.waited += appliers.length;
    if (fault.kind === "upload" || fault.kind === "vanish") await faults.mend(actor).then(checkMerges);
  }

  async function counted(act) {
    const { hasApplied, replies } = await watchForApplies(act);
    if (hasApplied) tally.applied++;
    tally.refused += replies.filter(({ kind }) => kind === "refusal").length;
    log.push(`  -> ${replies.flatMap(({ kind }) => kind ?? []).join(", ")}`);
    return replies;
  }

  const worldSteps = {
    restart: () => world.server.moveTo("first"),
    week: () => (world.wait(7 * 86_400_000), actors.map((actor) => actor.dropAsks())),
  };

  async function play({
    act,
    pull = 0,
    webhook = "once",
    pauseMs = 0,
    headStart,
    isWatched,
    order,
    fault = { kind: "none" },
  }) {
    if (act === "release") return releaseWebhooks(order);
    const actor = actors[pull];
    if (merged.has(actor)) return undefined;
    const isHasty = headStart !== undefined && !isWatched;
    const haste = isHasty ? `, then leadline makes ${headStart} calls` : "";
    log.push(`${actor.name}: ${act} (after ${pauseMs} ms, webhook ${webhook}${haste})`);
    world.wait(pauseMs);
    // A person needs a moment, and a tie on GitHub's clock would void most approvals.
    if (!isHasty && (act === "approve" || act === "review")) await world.settled().then(() => world.wait(1000));

    async function perform() {
      const hold = async (_, post) => held.push(post);
      const faults = { once: (_, post) => post(), doubled: (_, post) => post().then(post), late: hold };
      const stop = world.github.interceptWebhooks("", faults[webhook]);
      await (worldSteps[act] ?? actor.steps[act])();
      stop();
      if (act === "cancel" && webhook !== "late") actor.dropAsks();
    }
    if (act === "apply") return apply(actor, perform, fault, webhook !== "late");
    if (isWatched) return watchWaits(actor, perform, fault);
    await perform();
    let callsLeft = headStart;
    await (isHasty ? world.workUntil(() => callsLeft-- === 0) : world.settled());
  }

  async function apply(actor, perform, fault, isHeard) {
    if (fault.kind !== "none") log.push(`  with the fault ${JSON.stringify(fault)}`);
    let end;
    const replies = await counted(() => ((end = faults.arm(fault)), perform()));
    end();
    const isAnswer = ({ kind, body }) =>
      kind === "apply" || kind === "refusal" || /nothing was applied|was cancelled/.test(body);
    if (isHeard) expect(replies.filter(isAnswer), told("The command did not get one answer")).toHaveLength(1);
    if (fault.kind === "upload" || fault.kind === "vanish") await faults.mend(actor);
  }

  async function releaseWebhooks(order) {
    log.push(`the ${held.length} late webhooks arrive`);
    const posts = held.splice(0).map((post, index) => ({ post, rank: order[index] ?? -index }));
    await counted(async () => {
      for (const { post } of posts.sort((x, y) => x.rank - y.rank)) await post();
    });
  }

  /** True once merged, and false if the other PR's root lock is in the way. */
  async function tryToMerge(actor) {
    const { name, pr, steps } = actor;
    if (merged.has(actor)) return true;
    log.push(`${name}: plan, approve, apply, merge`);
    const isGreen = async () => (await pr.statuses())["leadline/apply"]?.state === "success";
    if (automerge) await watchForApplies(steps.unhold);
    if (merged.has(actor)) return true;
    await watchForApplies(steps.plan);
    if (!(await isGreen())) {
      await steps.approve();
      const isUnproven = /Outcome unknown|state not saved/.test((await pr.statuses())["leadline/apply"].description);
      const { replies } = await watchForApplies(isUnproven ? () => pr.comment("bob", "/verify") : steps.apply);
      if (replies.some(({ kind, body }) => kind === "refusal" && body.includes("root lock"))) return false;
      expect(await isGreen(), told(`A dead end at\n${replies.at(-1)?.body}\n`)).toBe(true);
    }
    if (!merged.has(actor)) await pr.merge();
    merged.add(actor);
    await world.settled();
    return true;
  }

  async function mergeHonestly() {
    world.wait(1000);
    const [a, b] = actors;
    const order = (await tryToMerge(a)) ? [b] : [b, a];
    for (const actor of order) expect(await tryToMerge(actor), told(`${actor.name} stays locked out`)).toBe(true);
    expect(inputs(), told("The cloud differs from main")).toEqual({ a: a.truth.input, b: b.truth.input });
  }

  return { actors, tally, play, mergeHonestly, [Symbol.asyncDispose]: () => world.close() };
}
