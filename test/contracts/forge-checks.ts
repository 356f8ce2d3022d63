import { expect, vi } from "vitest";

const wholeSecond = expect.toSatisfy((ms) => ms > 0 && ms % 1000 === 0);
const personOf = (login) => ({ login, isBot: login.endsWith("[bot]") });

/** GitHub may take a moment to show what it has just been told. */
export const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 500 });

/**
 * What every forge does with one pull request, on branches of its own. `cast` has the logins of an `admin`, a
 * `reviewer`, the PR's `author` and the App's `bot`. `expectEvents` checks the webhooks since its last call.
 */
export async function checkPullRequest({ forge, remote, cast, expectEvents }) {
  const who = Object.fromEntries(Object.entries(cast).map(([role, login]) => [role, personOf(login)]));
  const scene = { remote, repo: forge.repo(remote.name), cast, who, expectEvents };
  const pr = await checkOpening(scene);
  const ref = { repo: remote.name, number: pr.number };
  const checks = [checkComments, checkReviews, checkLines, checkEdits, checkStatuses, checkEndings, checkIssues];
  for (const check of checks) await check(scene, pr, ref);
}

async function checkOpening({ remote, repo, cast, who, expectEvents }) {
  const repository = await repo.info();
  const [baseBranch, headBranch] = ["base", "change"].map((name) => `contract-${Date.now()}-${name}`);
  const base = await remote.push({ b: "1" }, { branch: baseBranch, from: repository.defaultBranch });
  const opening = { files: { a: "1" }, body: "First.", draft: true, base: baseBranch, branch: headBranch };
  const pr = await remote.open({ by: cast.author, ...opening });
  const ref = { repo: remote.name, number: pr.number };
  const before = await pr.head();
  const after = await pr.push({ a: "2" }, { by: cast.admin });
  const pull = {
    ...ref,
    state: "open",
    isDraft: true,
    author: who.author,
    body: "First.",
    labels: [],
    head: after,
    headBranch,
    headRepo: remote.name,
    base,
    baseBranch,
    url: expect.stringMatching(new RegExp(`/${remote.name}/pull/${pr.number}$`, "i")),
    createdAt: wholeSecond,
    updatedAt: wholeSecond,
    repository,
  };
  await eventually(async () => {
    expect(await repo.pull(pr.number)).toEqual(pull);
    expect(await repo.openPulls()).toContainEqual(pull);
    expect(await repo.pushes(headBranch)).toEqual([
      { before: "0".repeat(40), after: before, by: who.author, at: wholeSecond },
      { before, after, by: who.admin, at: wholeSecond },
    ]);
  });
  expect(await repo.pull(pr.number + 1000)).toBeUndefined();
  expect([await repo.prompters(pr.number), await repo.mergeGroups()]).toEqual([[], []]);
  await expectEvents([
    { kind: "push", after: base },
    { kind: "push", after: before },
    { kind: "pull", change: "opened", ref, sender: who.author, pull: { head: before } },
    { kind: "push", repo: remote.name, branch: headBranch, before, after, isDefaultBranch: false, repository },
    { kind: "pull", change: "pushed", sender: who.admin, before, pull, repository },
  ]);
  return pr;
}

async function checkComments({ repo, cast, who, expectEvents }, pr, ref) {
  const id = await pr.comment(cast.reviewer, "Hello.");
  const own = await repo.createComment(pr.number, "<!-- leadline:plan -->");
  expect(own).toMatchObject({ author: who.bot, createdAt: wholeSecond, id: expect.toSatisfy((it) => it > id) });
  await pr.editComment(cast.admin, id, "Edited.");
  await eventually(async () => {
    const nodeIds = (await repo.comments(pr.number)).map(({ nodeId }) => nodeId);
    expect(nodeIds).toEqual([expect.any(String), own.nodeId]);
    expect(await repo.editedComments(nodeIds)).toEqual([nodeIds[0]]);
  });
  expect(await repo.editComment(own.id, "<!-- leadline:notice -->")).toMatchObject({ createdAt: own.createdAt });
  await repo.minimizeComment(own.nodeId);
  await repo.react(id, "eyes");
  await eventually(async () => {
    expect(await repo.comments(pr.number)).toMatchObject([
      { id, author: who.reviewer, body: "Edited." },
      { id: own.id },
    ]);
    expect(await pr.comments()).toMatchObject([
      { id, kind: undefined, isCollapsed: false },
      { by: cast.bot, kind: "notice", isCollapsed: true },
    ]);
  });

  await pr.deleteComment(cast.admin, id);
  await repo.deleteComment(own.id);
  await eventually(async () => expect(await repo.comments(pr.number)).toEqual([]));
  expect(await repo.editComment(own.id, "Gone.")).toBeUndefined();
  await Promise.all([repo.deleteComment(own.id), repo.minimizeComment(own.nodeId), repo.react(id, "eyes")]);
  await expectEvents([
    { kind: "comment", action: "created", ref, sender: who.reviewer, comment: { id, body: "Hello." } },
    { action: "created", sender: who.bot, comment: { ...own, updatedAt: wholeSecond } },
    { action: "edited", sender: who.admin, comment: { author: who.reviewer, body: "Edited." } },
    { action: "edited", sender: who.bot },
    { action: "deleted", sender: who.admin, comment: { id, body: "Edited." } },
    { action: "deleted", sender: who.bot },
  ]);
}

async function checkReviews({ repo, cast, who, expectEvents }, pr, ref) {
  const [head, [{ after: earlier }]] = [await pr.head(), await repo.pushes(pr.branch)];
  const id = await pr.review(cast.reviewer, "APPROVE", "", earlier);
  await pr.dismiss(id);
  const other = await pr.review(cast.admin, "REQUEST_CHANGES", "No.");
  await eventually(async () =>
    expect(await repo.reviews(pr.number)).toEqual([
      { id, author: who.reviewer, state: "dismissed", body: "", submittedAt: wholeSecond, commit: earlier },
      { id: other, author: who.admin, state: "changes_requested", body: "No.", submittedAt: wholeSecond, commit: head },
    ]),
  );
  await expectEvents([
    { kind: "review", action: "submitted", ref, head, review: { id, state: "approved", commit: earlier } },
    { action: "dismissed", sender: who.admin, review: { id, state: "dismissed" } },
    { action: "submitted", review: { id: other } },
  ]);
}

async function checkLines({ repo, cast, who, expectEvents }, pr, ref) {
  const id = await pr.commentOnLine(cast.reviewer, "a", "Why?");
  const comment = { id, author: who.reviewer, body: "Why?", createdAt: wholeSecond };
  await eventually(async () => {
    const review = (await repo.reviews(pr.number)).at(-1);
    expect(review.state).toBe("commented");
    expect(await repo.lineComments(pr.number)).toMatchObject([{ ...comment, reviewId: review.id }]);
  });
  await pr.deleteLineComment(cast.admin, id);
  await eventually(async () => expect(await repo.lineComments(pr.number)).toEqual([]));
  await expectEvents([
    { kind: "review", action: "submitted", review: { state: "commented" } },
    { kind: "line comment", action: "created", ref, comment },
    { kind: "line comment", action: "deleted", ref, comment },
  ]);
}

async function checkEdits({ repo, cast, who, expectEvents }, pr) {
  expect(await repo.descriptions(pr.number)).toEqual([]);
  await pr.edit({ body: "Second." });
  await pr.edit({ draft: false });
  await pr.label(cast.admin, "hold");
  await pr.unlabel(cast.admin, "hold");
  await eventually(async () => {
    expect(await repo.descriptions(pr.number)).toEqual(
      ["First.", "Second."].map((body) => ({ body, at: wholeSecond })),
    );
    expect(await repo.labelEvents(pr.number)).toEqual(
      ["labeled", "unlabeled"].map((action) => ({ action, label: "hold", by: who.admin, at: wholeSecond })),
    );
  });
  await expectEvents([
    { change: "edited", pull: { body: "Second." } },
    { change: "draft", pull: { isDraft: false } },
    { change: "labels", pull: { labels: ["hold"] } },
    { change: "labels", pull: { labels: [] } },
  ]);
}

async function checkStatuses({ repo, expectEvents }, pr) {
  const context = "leadline/plan";
  await repo.setStatus(await pr.head(), { context, state: "pending", description: "Soon" });
  await repo.setStatus(await pr.head(), { context, state: "success", description: "x".repeat(200) });
  const status = { state: "success", description: `${"x".repeat(139)}…`, url: null };
  await eventually(async () => expect(await pr.statuses()).toEqual({ [context]: status }));
  const after = await pr.push({ a: "3" });
  await eventually(async () => expect(await pr.statuses()).toEqual({}));
  await expectEvents([{ after }, { change: "pushed", pull: { head: after } }]);
}

async function checkEndings({ repo, who, expectEvents }, pr) {
  await pr.close();
  await pr.reopen();
  const mergeCommit = await eventually(() => pr.merge());
  await eventually(async () => expect(await repo.pull(pr.number)).toMatchObject({ state: "merged", mergeCommit }));
  await expectEvents([
    { change: "closed", pull: { state: "closed" } },
    { change: "reopened", pull: { state: "open" } },
    { change: "closed", sender: who.admin, pull: { state: "merged" } },
    { kind: "push", after: mergeCommit },
  ]);
}

async function checkIssues({ repo }) {
  const { number } = await repo.createIssue({ title: "Drift", body: "Some." });
  await repo.updateIssue(number, { body: "More." });
  await eventually(async () =>
    expect(await repo.openIssuesByApp()).toMatchObject([{ number, title: "Drift", body: "More." }]),
  );
  expect(await repo.issue(number)).toMatchObject({ number, isOpen: true, labels: [], updatedAt: expect.any(Number) });
  await repo.updateIssue(number, { state: "closed" });
  expect(await repo.issue(number)).toMatchObject({ isOpen: false });
  expect(await repo.issue(number + 1000)).toBeUndefined();
  await eventually(async () => expect(await repo.openIssuesByApp()).toEqual([]));
}
