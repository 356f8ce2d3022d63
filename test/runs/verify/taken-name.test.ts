import { expect, test } from "vitest";
import * as eks from "../../support/aws-replies.ts";
import { expectationOf, mergeExpectations } from "../../support/clouds.ts";
import * as gke from "../../support/verification.ts";

const clouds = {
  Google: async () => {
    const { addPool, check } = await gke.startScene();
    return { created: gke.created, add: addPool, check: (expectation, fresh) => check(expectation, { fresh }) };
  },
  AWS: async () => {
    const { addGroup, verify } = await eks.startReplies();
    return { created: eks.created, add: addGroup, check: (expectation, fresh) => verify([], { expectation, fresh }) };
  },
};

function applied(change, error?) {
  const failure = { kind: "command", diagnostics: [{ address: change.address, summary: error, detail: "" }] };
  const apply = error
    ? gke.applyOf("failed", [[change.address, "create", "failed"]], { failure })
    : gke.applyOf("applied", [[change.address, "create", "done"]]);
  return expectationOf(gke.planOf([change]), { apply });
}

const cases = [
  { name: "was in use, and the pool is renamed", errors: ["already exists"], isRenamed: true, isStray: false },
  { name: "was in use, and is still asked for", errors: ["already exists"], isRenamed: false, isStray: true },
  { name: "timed out, and the pool is renamed", errors: ["timeout"], isRenamed: true, isStray: true },
  { name: "timed out and was then in use", errors: ["timeout", "already exists"], isRenamed: true, isStray: true },
];

test.each(Object.keys(clouds).flatMap((cloud) => cases.map((row) => ({ cloud, ...row }))))(
  "on $cloud, a pool outside the state whose name $name",
  async ({ cloud, errors, isRenamed, isStray }) => {
    const { created, add, check } = await clouds[cloud]();
    for (const name of ["green", "lime"]) await add(name);
    const first = created("green");
    const renamed = { ...first, change: created("lime").change };
    const applies = [...errors.map((error) => applied(first, error)), ...(isRenamed ? [applied(renamed)] : [])];

    const expectation = applies.reduce((earlier, later) => mergeExpectations(earlier, later));
    const { results } = await check(expectation, isRenamed ? gke.settled([renamed]) : [first]);

    expect(results.filter(({ state }) => state === "failed").map(({ check }) => check)).toEqual(
      isStray ? ["stray"] : [],
    );
  },
);
