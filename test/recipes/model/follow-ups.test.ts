import fc from "fast-check";
import { expect, test } from "vitest";
import { dataResources } from "../../support/hcl.ts";
import { recipeWorld } from "../../support/recipe-world.ts";

// Rule 1, where an approval outlasts a plan: follow-ups, another PR's lock, and `--replace`.

const { world, infra, look } = await recipeWorld({ config: { limits: { commands_per_minute: 1000 } } });

const count = Math.ceil(Number(process.env.MODEL_GAMES ?? 300) / 20);
const seed = Number(process.env.SEED ?? 1);

const disturbances = [
  "grow",
  "drop",
  "replace",
  "reset",
  "strangerTweaks",
  "link",
  "day",
  "withdraw",
  "lock",
  "unlock",
];
const some = (acts, maxLength) => fc.array(fc.constantFrom(...acts), { maxLength });
const round = fc
  .tuple(
    some(["tweak", "replace", "lock", "grow"], 1),
    fc.constantFrom("approve", "lend", "lend"),
    some(["tweak", "apply"], 2),
    some(disturbances, 2),
    fc.constant(["unlock", "apply"]),
  )
  .map((acts) => acts.flat());

/** What takes these resources to those, as "ACTION NAME INPUT". */
function changesBetween(before, after) {
  return Object.keys({ ...before, ...after }).flatMap((name) => {
    const [old, fresh] = [before[name], after[name]];
    if (!old || !fresh) return old ? `delete ${name}` : `create ${name} ${fresh.input}`;
    if (old.id !== fresh.id) return `replace ${name} ${fresh.input}`;
    return old.input === fresh.input ? [] : `update ${name} ${fresh.input}`;
  });
}

/** Whether a change is an approved one but for its value, or an update of what one made. */
function isFollowUp(change, approved) {
  const [action, name] = change.split(" ");
  const approvedAction = approved.find((one) => one.split(" ")[1] === name)?.split(" ")[0];
  return action === approvedAction || (action === "update" && ["create", "replace"].includes(approvedAction));
}

async function play(acts, name, tally) {
  const repo = await infra(name, {
    ".github/leadline.yml": "approval: { follow_ups: true }\n",
    "net/main.tf": dataResources({ old: "v0", kept: "v0" }),
  });
  await repo.applyByHand("net");
  const done = await repo.open({ by: "bob", files: { "docs.md": "Done.\n" } });
  await done.merge();

  // The truth as the people on the PR know it. Nothing here asks leadline what it thinks.
  const inputs = { old: "v0", kept: "v0", own: "v0" };
  const files = () => ({ "net/main.tf": dataResources(inputs) });
  const pr = await repo.planned(files());
  const cloud = () => world.cloud.stateAt(`gs://${name}/net/default.tfstate`).resources;
  let [step, isReplacing, isLinked, hasApplied, approvals, rival] = [0, false, false, false, [], undefined];

  const spoil = (what) => approvals.forEach((approval) => Object.assign(approval, what));
  const push = (by = "bob") => (spoil({ isAsShown: false }), pr.push(files(), { by }));
  async function approve(words, isLent) {
    const { plan } = await look(pr);
    const now = cloud();
    const wanted = Object.entries(inputs).map(([key, input]) => {
      return [key, { input, id: isReplacing && key === "kept" ? "new" : now[key]?.id }];
    });
    const shown = changesBetween(now, Object.fromEntries(wanted)).filter((change) => !change.includes("rival"));
    await pr.comment("alice", words);
    if (!plan.includes("🔒")) approvals.push({ shown, isAsShown: true, isLent, used: [] });
  }

  const steps = {
    tweak: () => ((inputs.own = `v${step}`), push()),
    grow: () => ((inputs[`more${step}`] = "v0"), push()),
    drop: () => delete inputs.old && ((inputs.own = `v${step}`), push()),
    strangerTweaks: () => ((inputs.own = `v${step}`), spoil({ isLent: false }), push("carol")),
    replace: () => ((isReplacing = true), pr.comment("bob", "/plan net --replace terraform_data.kept")),
    reset: () => ((isReplacing = false), pr.comment("bob", "/plan net --reset")),
    link: () => (
      (approvals = []), (isLinked = !isLinked), pr.edit({ body: isLinked ? `Depends-On: ${done.ref}` : "" })
    ),
    day: () => (spoil({ isLent: false }), world.wait(24 * 3_600_000)),
    withdraw: () => ((approvals = []), pr.comment("alice", "/approve cancel")),
    approve: () => approve("/approve", false),
    lend: () => approve("/approve follow-ups", true),
    async lock() {
      if (rival || hasApplied) return;
      rival = await repo.planned({ [`net/rival${step}.tf`]: dataResources({ [`rival${step}`]: "v0" }) });
      await rival.comment("alice", "/approve");
      expect((await rival.say("bob", "/apply")).kind).toBe("apply");
      await pr.say("bob", "/plan");
      spoil({ wasLockedOut: true });
    },
    unlock: () => rival?.merge().then(() => (rival = undefined)),
    async apply() {
      await pr.say("bob", "/plan");
      const before = cloud();
      const { body } = await pr.say("bob", "/apply");
      const changes = changesBetween(before, cloud());
      if (changes.length === 0) return void tally.add("refused");

      const covering = (covers) =>
        approvals.find((it) =>
          changes.every(
            (change) => covers(change, it) && !it.used.includes(change.split(" ")[0] + change.split(" ")[1]),
          ),
        );
      const exact = covering((change, { shown, isAsShown }) => isAsShown && shown.includes(change));
      const lent = covering((change, { shown, isLent }) => isLent && isFollowUp(change, shown));
      const story = `${acts.slice(0, step).join(", ")} made ${changes.join(", ")}:\n${body}`;
      expect(body.includes("It ran on a follow-up") ? lent : exact, story).toBeDefined();

      tally.add(exact ? "as shown" : "follow-up");
      if (exact?.wasLockedOut) tally.add("after a lock");
      if (isReplacing) tally.add("replaced");
      // Only an update may come again.
      const once = changes
        .map((change) => change.split(" ").slice(0, 2).join(""))
        .filter((it) => !it.startsWith("update"));
      for (const approval of approvals) approval.used.push(...once);
      [isReplacing, hasApplied] = [false, true];
    },
  };
  for (const act of acts) {
    step++;
    await steps[act]();
    await world.settled();
  }
}

test("whatever is applied was approved as shown, or says that it is a follow-up and is one", {
  timeout: 600_000,
}, async () => {
  const tally = new Set();
  const random = fc.sample(fc.tuple(round, round), { seed, numRuns: count, unbiased: true }).map((it) => it.flat());
  const games = [["replace", "approve", "lock", "apply", "unlock", "apply"], ["lend", "tweak", "apply"], ...random];
  for (const [index, acts] of games.entries()) await play(acts, `game-${index}`, tally);
  expect(tally).toEqual(new Set(["after a lock", "as shown", "follow-up", "refused", "replaced"]));
});
