import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { appSettings } from "../../src/forges/github/settings.ts";
import { addressOf, loadEnvironment } from "../../src/server/settings.ts";
import { tempFolder } from "../support/store.ts";

const pem = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs8", format: "pem" });
const app = { APP_ID: "7", PRIVATE_KEY: pem, WEBHOOK_SECRET: "random" };

test.each([
  { name: "as it is", key: pem },
  { name: "on one line", key: pem.replaceAll("\n", "\\n") },
  { name: "in base64", key: Buffer.from(pem).toString("base64") },
])("a private key $name", ({ key }) => {
  expect(appSettings({ ...app, PRIVATE_KEY: key }).privateKey).toBe(pem);
});

test.each([
  { change: { WEBHOOK_SECRET: undefined }, want: /WEBHOOK_SECRET.* is not set to a secret/ },
  { change: { WEBHOOK_SECRET: "development" }, want: /WEBHOOK_SECRET.* is not set to a secret/ },
  { change: { APP_ID: "leadline" }, want: /APP_ID.* not a number/ },
  { change: { PRIVATE_KEY: "oops" }, want: /not a key in PEM form/ },
  { change: { PRIVATE_KEY: "", PRIVATE_KEY_PATH: "/no/such.pem" }, want: /no such file/ },
])("refused: $change", ({ change, want }) => {
  expect(() => appSettings({ ...app, ...change })).toThrow(want);
});

test("a port that is none is refused", () => {
  expect(() => addressOf({ PORT: "tcp://10.0.0.1:80" })).toThrow(/not a port/);
});

test("the saved App wins over leftover variables, unless they name an App", async () => {
  const LEADLINE_DATA_DIR = await tempFolder();
  writeFileSync(join(LEADLINE_DATA_DIR, "app.env"), "APP_ID=7\nWEBHOOK_SECRET=saved\nLEADLINE_URL=https://saved\n");
  const load = (env) => loadEnvironment({ LEADLINE_DATA_DIR, WEBHOOK_SECRET: "left over", ...env });
  expect(load({ APP_ID: "", LEADLINE_URL: "" })).toMatchObject({
    APP_ID: "7",
    WEBHOOK_SECRET: "saved",
    LEADLINE_URL: "https://saved",
  });
  expect(load({ LEADLINE_URL: "https://new" })).toMatchObject({ APP_ID: "7", LEADLINE_URL: "https://new" });
  expect(load({ APP_ID: "8" })).toMatchObject({ APP_ID: "8", WEBHOOK_SECRET: "left over" });
});

test("a folder in place of a file of variables is passed over", async () => {
  const LEADLINE_DATA_DIR = await tempFolder();
  mkdirSync(join(LEADLINE_DATA_DIR, "app.env"));
  expect(appSettings(loadEnvironment({ LEADLINE_DATA_DIR }))).toBeUndefined();
});
