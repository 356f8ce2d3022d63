import fc from "fast-check";

const disturbances = ["push", "revert", "touch", "rebase", "plan", "withdraw", "edit", "remove", "link", "link"];
const anything = [...disturbances, "approve", "review", "selfApprove", "cancel", "unlock", "apply"];

const move = (acts, pulls) =>
  fc.record({
    act: fc.constantFrom(...acts),
    pull: fc.constantFrom(...pulls),
    webhook: fc.constantFrom("once", "once", "doubled", "late"),
    /** Most moves share their second with the one before. */
    pauseMs: fc.constantFrom(0, 0, 300, 1000),
    /** If set, the next move comes once leadline has made this many calls, finished or not. */
    headStart: fc.oneof(fc.constant(undefined), fc.nat(40)),
  });

/** What goes wrong during an apply: before leadline's `atCall`th call, or once tofu runs. `choice` picks its variant. */
const fault = fc.record({
  kind: fc.constantFrom(...Array(5).fill("none"), "hang", "slow", "clock", "upload", "vanish", "vanish"),
  atCall: fc.nat(45),
  choice: fc.nat(59),
});

const release = fc.record({ act: fc.constant("release"), order: fc.array(fc.nat(), { minLength: 20, maxLength: 20 }) });

/** Wholly random orders almost never get as far as an apply, so a round leans towards one. */
const round = fc.constantFrom(0, 0, 1).chain((pull) => {
  const [own, mostlyOwn] = [[pull], [pull, pull, pull, 1 - pull]];
  return fc.tuple(
    move(["push"], own),
    fc.array(move(anything, mostlyOwn), { maxLength: 2 }),
    move(["approve", "review"], own),
    fc.array(move(disturbances, mostlyOwn), { maxLength: 2 }),
    fc.tuple(move(["apply"], own), fault).map(([apply, mishap]) => ({ ...apply, fault: mishap })),
    fc.array(release, { maxLength: 1 }),
  );
});

const whileWaiting = [...anything, "whenReady", "verify", "check", "restart", "week", "hold", "hold", "unhold"];

/** The apply is asked for first, and whatever comes last starts it. Any move may, so none comes before leadline is done. */
const waitingRound = fc.constantFrom(0, 0, 1).chain((pull) => {
  const [own, mostlyOwn] = [[pull], [pull, pull, 1 - pull]];
  const some = (maxLength) => fc.array(move(whileWaiting, mostlyOwn), { maxLength });
  return fc
    .tuple(
      move(["push"], own).map((push) => ({ ...push, webhook: "once" })),
      move(["whenReady"], own),
      some(2),
      fc.tuple(move(["approve", "review"], own), fault).map(([approve, mishap]) => ({ ...approve, fault: mishap })),
      fc.array(move(disturbances, own), { maxLength: 1 }),
      some(1),
      move(["check"], own),
      fc.array(release, { maxLength: 1 }),
    )
    .map((moves) => moves.flat().map((one) => ({ ...one, isWatched: true })));
});

/** Games in which leadline applies and merges with no command at that moment. */
export function waitingGamesOf(seed, count) {
  const rounds = fc.sample(waitingRound, { seed, numRuns: 2 * count, unbiased: true });
  return Array.from({ length: count }, (_, index) => {
    const size = index % 3 === 0 ? 2 : 1;
    return { number: index + 1, moves: rounds.splice(0, size).flat(), merges: size > 1, automerge: true };
  });
}

/** The rounds of every ten games. Short games try many orders cheaply, and long ones bring locks and applied roots. */
const lengths = [4, 1, 1, 1, 1, 2, 1, 1, 1, 1];

/** A game of several rounds ends with both PRs being merged. More games of one seed begin with the same ones. */
export function gamesOf(seed, count) {
  const sizes = Array.from({ length: count }, (_, index) => lengths[index % lengths.length]);
  const rounds = fc.sample(round, { seed, numRuns: sizes.reduce((sum, size) => sum + size), unbiased: true });
  return sizes.map((size, index) => ({ number: index + 1, moves: rounds.splice(0, size).flat(2), merges: size > 1 }));
}
