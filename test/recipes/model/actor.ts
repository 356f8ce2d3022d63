const value = (name, input) => `resource "terraform_data" "${name}" {\n  input = "${input}"\n}\n`;

/**
 * One PR, and the truth about it as the people on it know it. Nothing here asks leadline what it thinks.
 * Each PR owns one resource of a shared root, whose input is a word that appears nowhere else.
 */
export async function openActor(repo, name, dependency) {
  const path = `infra/${name}.tf`;
  const truth = { input: `${name}-v1`, note: 0, isLinked: false };
  const files = () => ({ [path]: `# note ${truth.note}\n${value(name, truth.input)}` });
  const terms = () => JSON.stringify(truth);
  const pr = await repo.open({ by: "bob", files: files() });
  let [versions, isHeld] = [1, false];
  /** Alice's approvals that still stand, each with what was on the PR when she gave it. */
  let approvals = [];

  /** Bob's `--when-ready` commands that may still apply. No diff ever comes back, since each push counts up. */
  const asks = [];
  const diff = () => `${truth.input} ${truth.note}`;

  async function approve(give) {
    const before = await pr.comments();
    const id = await give();
    // A plan may land between the look and the approval, and then she may have seen it.
    const plans = [before, await pr.comments()].map((thread) => thread.findLast(({ kind }) => kind === "plan")?.body);
    approvals.push({ ...id, terms: terms(), plans: plans.filter(Boolean) });
  }

  async function takeBack(act) {
    const latest = approvals.at(-1);
    if (!latest) return;
    await act(latest);
    approvals.pop();
  }

  const steps = {
    push: () => ((truth.input = `${name}-v${++versions}`), pr.push(files())),
    revert: () => ((truth.input = `${name}-v0`), truth.note++, pr.push(files())),
    touch: () => (truth.note++, pr.push(files())),
    async rebase() {
      await repo.push({ "README.md": `${name} ${++versions}\n` });
      await pr.rebase();
    },
    plan: () => pr.comment("bob", "/plan"),
    approve: () => approve(async () => ({ commentId: await pr.comment("alice", "/approve") })),
    review: () => approve(async () => ({ reviewId: await pr.review("alice") })),
    selfApprove: () => pr.comment("bob", "/approve"),
    withdraw: () => ((approvals = []), pr.comment("alice", "/approve cancel")),
    edit: () =>
      takeBack(({ commentId, reviewId }) =>
        commentId ? pr.editComment("alice", commentId, "/approve\n\nEdited.") : pr.dismiss(reviewId),
      ),
    remove: () =>
      takeBack(({ commentId, reviewId }) => (commentId ? pr.deleteComment("alice", commentId) : pr.dismiss(reviewId))),
    link() {
      // The links can come back to what they were, and the approval does not.
      [truth.isLinked, approvals] = [!truth.isLinked, []];
      return pr.edit({ body: truth.isLinked ? `Depends-On: ${dependency}` : "" });
    },
    hold: () => ((isHeld = true), pr.comment("bob", "/hold")),
    unhold: () => ((isHeld = false), pr.comment("bob", "/unhold")),
    cancel: () => pr.comment("bob", "/cancel"),
    unlock: () => pr.comment("bob", "/unlock"),
    apply: () => pr.comment("bob", "/apply"),
    whenReady: () => (asks.push({ diff: diff() }), pr.comment("bob", "/apply --when-ready")),
    verify: () => pr.comment("bob", "/verify"),
    check: async () => repo.passCheck(await pr.head(), "ci"),
  };

  return {
    name,
    pr,
    truth,
    steps,
    dropAsks: () => void asks.splice(0),
    /** Uses up a `--when-ready` that was given for today's diff, if there is one. */
    spendAsk() {
      const index = asks.findIndex((ask) => ask.diff === diff());
      return index >= 0 && asks.splice(index, 1).length > 0;
    },
    /** Whether Alice approved this PR as it stands, having been shown each of these inputs, and nobody holds it. */
    isApprovedFor: (inputs) =>
      !isHeld &&
      approvals.some(
        (approval) =>
          approval.terms === terms() &&
          approval.plans.some((plan) => !plan.includes("🔒") && inputs.every((input) => plan.includes(`"${input}"`))),
      ),
  };
}

export function baseFiles(bucket) {
  return {
    OWNERS: "approvers: [alice, bob]\n",
    "infra/main.tf": `terraform {\n  backend "gcs" {\n    bucket = "${bucket}"\n  }\n}\n`,
    "infra/a.tf": value("a", "a-v0"),
    "infra/b.tf": value("b", "b-v0"),
  };
}
