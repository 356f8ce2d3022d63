import { expect, test } from "vitest";
import { clouds } from "../../src/clouds/index.ts";
import { keepExpectation, openExpectation } from "../../src/runs/vault.ts";
import { expectationOf, mergeExpectations } from "../support/clouds.ts";
import { created, planOf, startScene } from "../support/verification.ts";

const cluster = { project: "acme", location: "europe-west1", name: "ci" };

/** As the first release stored a stage that made `green`, destroyed `blue` and left a record for later. */
const unversioned = {
  pools: [
    {
      address: "google_container_node_pool.green",
      cluster,
      name: "green",
      namePrefix: "terraform-",
      action: "create",
      isInline: false,
      isUnfinished: false,
      config: { machineType: "n2-standard-8", autoscaling: { per: "zone", min: 1, max: 4 }, sensitive: [] },
      isMinimumRaised: false,
    },
  ],
  retired: [{ address: "google_container_node_pool.blue", cluster, name: "blue", groups: [] }],
  clusters: [],
  unlocated: [],
  knownPools: [],
  policies: [],
  uncheckedAccess: [],
  pending: ["google_dns_record_set.www"],
  unfinished: [],
  planned: { add: 1, change: 0, destroy: 1, import: 0, forget: 0, move: 0 },
  reach: { written: ["projects/acme"], unplanned: [], wroteState: true },
  secrets: ["e2-standard-4"],
};

const open = (document) => openExpectation(clouds, Buffer.from(JSON.stringify(document)));
const [sealed] = Object.values(keepExpectation("gcp", expectationOf(planOf([created("green")]))));
const current = JSON.parse(sealed.toString());

test("an expectation of the first release still judges its pools, masks its secrets and merges", async () => {
  const { addPool, check } = await startScene();
  await addPool("green");
  await addPool("blue");

  const { results, pending } = await check(open(unversioned));
  expect(results.filter(({ state }) => state === "failed").map(({ text }) => text.plain)).toEqual([
    "Pool `green` differs from the plan: its machine type is `(sensitive)` instead of `n2-standard-8`.",
    "Pool `blue` was destroyed by the plan, but still exists.",
  ]);
  expect(pending).toEqual(["google_dns_record_set.www"]);

  const merged = await check(mergeExpectations(open(unversioned), open(current)), { fresh: [] });
  expect(merged.text).toContain("The apply wrote only to `acme` and its state bucket.");
  expect(merged.text).not.toContain("differs from the plan");
});

test("an expectation is stored with its version, and by cloud", () => {
  expect(current).toMatchObject({
    version: 2,
    common: { pending: [] },
    clouds: { gcp: { pools: [{ name: "green" }] } },
  });
  expect(open(current)).toEqual({ common: current.common, clouds: current.clouds });
});

test.each([
  { name: "a later version", document: { ...current, version: 3 }, want: /version 3/ },
  { name: "an unknown cloud", document: { ...current, clouds: { other: {} } }, want: /other/ },
  { name: "a damaged part", document: { ...current, clouds: { gcp: { pools: [] } } }, want: /retired/ },
  { name: "a damaged old one", document: { ...unversioned, pools: [{}] }, want: /address/ },
])("an expectation with $name is refused", ({ document, want }) => {
  expect(() => open(document)).toThrow(want);
});
