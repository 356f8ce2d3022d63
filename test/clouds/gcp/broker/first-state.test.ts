import { expect, test } from "vitest";
import { emptyState, grantWith, lockInfo, proxyRig, upload } from "../../../support/proxy.ts";

const objects = "storage.googleapis.com/storage/v1/b/state/o";

/** A plan that has found its state missing and taken the lock. */
async function locked() {
  const rig = await proxyRig({ state: { bucket: "state", prefix: "gcp" } });
  await rig.call("GET https://storage.googleapis.com/state/gcp/default.tfstate");
  expect(await rig.call(...upload("gcp/default.tflock", lockInfo))).toMatchObject({ status: 200 });
  return rig;
}

test("a state that appears in the meantime is not overwritten", async () => {
  const { call, google } = await locked();
  const address = "storage.googleapis.com/upload/storage/v1/b/state/o?uploadType=media&name=gcp/default.tfstate";
  await google.rest("POST", address, { serial: 7 });
  expect(await call(...upload("gcp/default.tfstate", emptyState))).toMatchObject({ status: 412 });
  expect(await google.rest("GET", `${objects}/gcp%2Fdefault.tfstate?alt=media`)).toEqual({ serial: 7 });
});

test("a plan cannot lock a state that exists", async () => {
  const { call, google, locks } = await locked();
  expect(await call(...upload("gcp/default.tfstate", emptyState))).toMatchObject({ status: 200 });
  await call(`DELETE https://${objects}/gcp%2Fdefault.tflock?ifGenerationMatch=${locks[0]}`);
  expect(locks).toEqual([expect.any(String), undefined]);
  google.fail("default.tfstate", 404);
  await call("GET https://storage.googleapis.com/state/gcp/default.tfstate?generation=1");
  expect(await call(...upload("gcp/default.tflock", lockInfo))).toMatchObject({ status: 403 });
});

test("a lock that a plan leaves behind is released", async () => {
  const { google, proxy, locks } = await locked();
  await proxy.close();
  expect((await google.rest("GET", objects)).items ?? []).toEqual([]);
  expect(locks.at(-1)).toBeUndefined();
});

test("a lock that an apply leaves behind stays, and its id is known", async () => {
  const { google, proxy, locks } = await locked();
  proxy.setGrant(grantWith({ phase: "apply" }));
  await proxy.close();
  expect((await google.rest("GET", objects)).items.map(({ generation }) => generation)).toEqual(locks);
});
