import { expect } from "vitest";
import { dataRoot, owners } from "./hcl.ts";

/** The steps that tests of gates share, in a real world or one of fakes. alice approves, and bob asks. */
export function gateSteps(world) {
  /** A repository with one empty root, `net`, whose state no other repository shares. */
  async function infra(name: string, files = {}, settings = {}) {
    const root = (inputs = {}, dir = "net", rest = {}) => dataRoot(dir, inputs, { bucket: name, ...rest });
    const repo = await world.repo(`acme/${name}`, { ...owners("alice"), ...root(), ...files }, settings);

    /** Opens a PR of bob's, and waits for its plan. */
    async function planned(changes = root({ vpc: "one" }), rest = {}) {
      const pr = await repo.open({ by: "bob", files: changes, ...rest });
      await pr.next("plan");
      return pr;
    }
    return { ...repo, root, planned };
  }

  /** What a PR shows once leadline has nothing left to do. */
  async function look(pr) {
    await world.settled();
    const [comments, statuses] = await Promise.all([pr.comments(), pr.statuses()]);
    const ours = comments.filter(({ kind }) => kind);
    const status = (name: string): string | undefined => {
      const found = statuses[`leadline/${name}`];
      return found && `${found.state}: ${found.description}`;
    };
    return {
      ours,
      kinds: ours.map(({ kind }) => kind),
      plan: ours.findLast(({ kind }) => kind === "plan")?.body,
      notices: ours.filter(({ kind }) => kind === "notice").map(({ body }) => withoutMarker(body)),
      planStatus: status("plan"),
      applyStatus: status("apply"),
      companionStatus: status("companion"),
    };
  }

  /** Gives a command, and expects its one answer to be of this kind. */
  async function answer(pr, kind: string, command: string, by = "bob") {
    await world.settled();
    const reply = await pr.say(by, command);
    expect(reply.kind, reply.body).toBe(kind);
    return withoutMarker(reply.body);
  }

  async function approveAndApply(pr) {
    await pr.comment("alice", "/approve");
    expect(await answer(pr, "apply", "/apply")).toContain("Applied and verified");
  }

  return { world, infra, look, answer, approveAndApply };
}

function withoutMarker(body: string) {
  return body.replace(/^<!--.*-->\n/, "");
}
