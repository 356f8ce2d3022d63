import { appLogin, commentOf, personOf } from "./site.ts";

const verdicts = { APPROVE: "approved", REQUEST_CHANGES: "changes_requested", COMMENT: "commented" };

/** A pull request as people use it, with the steps of src/demo/remote-pull.ts. */
export function pullAsUsed(site, scene, pull, admin) {
  const { history } = site;
  const { repo, number, headRepo, headBranch } = pull;
  const author = pull.author.login;
  const baseTip = () => repo.branches.get(pull.baseBranch);
  const announce = (action, by, rest?) => site.announcePull(pull, action, by, rest);
  const statusHistory = async () => repo.statuses.filter(({ sha }) => sha === pull.head);
  let lastSeenId = 0;

  async function comments() {
    return site.commentsOn(pull).map(({ id, author: { login }, body, isCollapsed, reactions }) => {
      const kind = login === appLogin ? /^<!-- leadline:(\w+)/.exec(body)?.[1] : undefined;
      return { id, by: login, kind, body, isCollapsed, reactions: [...reactions] };
    });
  }

  async function firstAfter(afterId, wanted?) {
    await scene.settled();
    const all = await comments();
    const first = all.find(({ id, kind }) => id > afterId && (wanted ? kind === wanted : kind && kind !== "progress"));
    if (!first) throw new Error(`No ${wanted ?? "answer"} came after:\n${all.map(({ body }) => body).join("\n\n")}`);
    lastSeenId = Math.max(lastSeenId, first.id);
    return first;
  }

  function setState(state, action, by) {
    pull.state = state;
    return announce(action, by);
  }

  function setLabel(action, by, label) {
    pull.labels[action === "labeled" ? "add" : "delete"](label);
    pull.labelEvents.push({ action, label, by: personOf(by), at: site.now() });
    return announce("labels", by);
  }

  async function review(by, event = "APPROVE", body = "", commit = pull.head) {
    const given = {
      id: site.nextId(),
      author: personOf(by),
      state: verdicts[event],
      body,
      submittedAt: site.now(),
      commit,
    };
    pull.reviews.push(given);
    await site.announceReview(pull, "submitted", by, given);
    return given.id;
  }

  function announceLine(action, by, comment) {
    const event = { kind: "line comment", action, ref: { repo: repo.name, number }, comment };
    return site.announce(repo, "pull_request_review_comment", by, event);
  }

  const statusesAt = (commit) =>
    Object.fromEntries(
      repo.statuses
        .filter(({ sha }) => sha === commit)
        .map(({ context, state, description, url }) => [context, { state, description, url }]),
    );

  const steps = {
    comment: async (by, body) => (await site.addComment(pull, by, body)).id,
    editComment: (by, id, body) => site.editComment(id, by, body),
    deleteComment: (by, id) => site.deleteComment(id, by),
    push: (files, { by = author } = {}) => site.moveBranch(headRepo, headBranch, history.commit(pull.head, files), by),
    rebase: (by = author) => site.moveBranch(headRepo, headBranch, history.rebase(baseTip(), pull.head), by),
    close: (by = author) => setState("closed", "closed", by),
    reopen: (by = author) => setState("open", "reopened", by),
    label: (by, name) => setLabel("labeled", by, name),
    unlabel: (by, name) => setLabel("unlabeled", by, name),

    async edit({ title, body = pull.body, base = pull.baseBranch, draft = pull.isDraft }, by = author) {
      if (base !== pull.baseBranch) {
        Object.assign(pull, { baseBranch: base, base: repo.branches.get(base) });
        await announce("edited", by);
      }
      if (body !== pull.body) pull.descriptions.push({ at: site.now(), body });
      if (body !== pull.body || title !== undefined) {
        pull.body = body;
        await announce("edited", by);
      }
      if (draft !== pull.isDraft) {
        pull.isDraft = draft;
        await announce("draft", by);
      }
    },

    async merge(by = admin) {
      const mergeCommit = history.commitMerge(baseTip(), pull.head);
      Object.assign(pull, { base: baseTip(), mergeCommit, state: "merged" });
      return site.moveBranch(repo, pull.baseBranch, mergeCommit, by, () => announce("closed", by));
    },

    /** Makes its group behind those in the queue, and gives that commit. Nothing is merged. */
    async enqueue({ unlistedReads = 0 } = {}) {
      const commit = history.commitMerge(repo.groups.at(-1)?.commit ?? baseTip(), pull.head);
      const group = { ref: { repo: repo.name, number }, baseBranch: pull.baseBranch, commit };
      repo.groups.push(group);
      repo.unlistedReads = unlistedReads;
      await site.announce(repo, "merge_group", admin, { kind: "merge group", action: "made", group });
      return commit;
    },

    /** Deletes its group's branch. Those behind it are left as they are. */
    async dequeue() {
      const group = repo.groups.find(({ ref }) => ref.number === number);
      repo.groups = repo.groups.filter((other) => other !== group);
      await site.announce(repo, "merge_group", admin, { kind: "merge group", action: "ended", group });
    },

    review,

    async commentOnLine(by, _path, body) {
      const reviewId = await review(by, "COMMENT");
      const written = { id: site.nextId(), author: personOf(by), body, createdAt: site.now(), updatedAt: site.now() };
      pull.lineComments.push({ ...commentOf(written), reviewId });
      await announceLine("created", by, pull.lineComments.at(-1));
      return written.id;
    },

    async deleteLineComment(by, id) {
      const comment = pull.lineComments.find((one) => one.id === id);
      pull.lineComments = pull.lineComments.filter((one) => one !== comment);
      await announceLine("deleted", by, comment);
    },

    dismiss(reviewId, by = admin) {
      const given = pull.reviews.find(({ id }) => id === reviewId);
      given.state = "dismissed";
      return site.announceReview(pull, "dismissed", by, given);
    },
  };
  for (const [name, step] of Object.entries(steps)) {
    steps[name] = (...args) => {
      scene.beforeStep();
      return step(...args);
    };
  }

  return {
    ...steps,
    number,
    get ref() {
      return `${repo.name}#${number}`;
    },
    branch: headBranch,
    head: async () => pull.head,
    state: async () => pull.state,
    comments,
    say: async (by, body) => firstAfter(await steps.comment(by, body)),
    next: (kind?) => firstAfter(lastSeenId, kind),
    /** Every status that the head has had, oldest first. */
    statusHistory,
    statuses: async (commit = pull.head) => statusesAt(commit),
  };
}
