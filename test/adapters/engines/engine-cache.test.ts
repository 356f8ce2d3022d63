import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { openEngineCache } from "../../../src/adapters/engines/engine-cache.ts";
import { checkSignature, makersKeys } from "../../../src/adapters/engines/signature.ts";
import { operatorSchema } from "../../../src/clouds/index.ts";
import { UserError } from "../../../src/core/text/user-error.ts";
import { arch, startEngineMirror } from "../../support/engine-mirror.ts";
import { folderWith } from "../../support/git-origin.ts";
import { signRelease } from "../../support/pgp.ts";

const tofu = { kind: "tofu", version: "1.9.1" };

async function rig(release = tofu, program = release.kind) {
  const top = folderWith({ "release/LICENSE": "free", [`release/${program}`]: "the program" });
  const [folder, key] = [join(top, "engines"), join(top, "key.asc")];
  const mirror = await startEngineMirror(release, join(top, "release"), key);
  onTestFinished(mirror.close);
  return { ...mirror, folder, key, open: () => openEngineCache(folder, operatorSchema.parse(mirror.config)) };
}

test.each([
  { kind: "tofu", version: "1.9.1" },
  { kind: "terraform", version: "1.5.7" },
  { kind: "terragrunt", version: "0.99.4", program: `terragrunt_linux_${arch}` },
])("$kind is fetched once for jobs that ask together, and kept across a restart", async ({ program, ...release }) => {
  const { open, asked, paths } = await rig(release, program);
  const cache = await open();
  const [path, same] = await Promise.all([cache.pathOf(release), cache.pathOf(release)]);

  expect([same, await (await open()).pathOf(release)]).toEqual([path, path]);
  expect([readFileSync(path, "utf8"), statSync(path).mode & 0o777]).toEqual(["the program", 0o555]);
  expect(asked).toEqual(Object.values(paths));
});

const resigned = ({ files, paths, key }, sums) => {
  const signed = signRelease(sums);
  writeFileSync(key, signed.key.ascii_armor);
  Object.assign(files, { [paths.sums]: sums, [paths.signature]: signed.signature });
};

test.each([
  {
    name: "no signature",
    spoil: ({ files, paths }) => delete files[paths.signature],
    want: "it has no `tofu_1.9.1_SHA256SUMS.gpgsig`. Pin a tofu release with signed sums.",
  },
  {
    name: "altered sums",
    spoil: ({ files, paths }) => (files[paths.sums] += "\n"),
    want: "the signature of its sums does not hold",
  },
  {
    name: "a page in place of the signature",
    spoil: ({ files, paths }) => (files[paths.signature] = "<html>"),
    want: "the signature of its sums does not hold",
  },
  {
    name: "a key that is not the maker's",
    spoil: ({ config }) => delete config.engine_mirrors.tofu.key,
    want: "the signature of its sums does not hold",
  },
  {
    name: "another version's signed sums",
    spoil: (mirror) => resigned(mirror, mirror.files[mirror.paths.sums].replace("1.9.1", "1.9.0")),
    want: "its signed sums do not list",
  },
  {
    name: "an altered archive",
    spoil: ({ files, paths }) => (files[paths.archive][40] ^= 1),
    want: "does not match its signed sum. Nothing of it was run.",
  },
  { name: "an archive without the program", program: "other", spoil: () => undefined, want: "it holds no tofu" },
  {
    name: "endless sums",
    spoil: ({ files, paths }) => (files[paths.sums] = (response) => response.write(Buffer.alloc(2 ** 21))),
    want: "larger than 1 MiB",
  },
  {
    name: "a mirror that is down",
    spoil: ({ close }) => close(),
    want: "it failed with ECONNREFUSED. Comment `/plan`",
  },
])("$name is refused, and nothing is kept", async ({ program, spoil, want }) => {
  const mirror = await rig(tofu, program);
  spoil(mirror);
  const error = await (await mirror.open()).pathOf(tofu).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain("tofu `1.9.1` was not downloaded from the operator's mirror: ");
  expect(error.message).toContain(want);
  expect(readdirSync(mirror.folder)).toEqual([]);
});

test("a download that broke off is tried again, and one that hangs ends with the server", async () => {
  const { open, files, paths, asked, folder } = await rig();
  const [cache, whole] = [await open(), files[paths.archive]];
  files[paths.archive] = (response) => response.write(whole.subarray(0, 9), () => response.destroy());
  await expect(cache.pathOf(tofu)).rejects.toThrow("to try again");

  files[paths.archive] = () => undefined;
  const hanging = cache.pathOf(tofu).catch((thrown) => thrown);
  await vi.waitUntil(() => asked.length === 6, { timeout: 20_000 });
  await cache.close();
  expect((await hanging).message).toContain("the server is stopping");
  expect(readdirSync(folder)).toEqual([]);
});

test("an entry that names a path outside the folder is not written", async () => {
  const mirror = await rig(tofu, "..-..-..-out");
  const { files, paths, folder } = mirror;
  files[paths.archive] = Buffer.from(files[paths.archive].toString("latin1").replaceAll("..-", "../"), "latin1");
  resigned(mirror, `${hash("sha256", files[paths.archive])}  ${basename(paths.archive)}\n`);

  await expect((await mirror.open()).pathOf(tofu)).rejects.toThrow("cannot be unpacked (invalid relative path");
  expect(readdirSync(dirname(folder)).toSorted()).toEqual(["engines", "key.asc", "release"]);
});

test("a start removes what is left over or long unused, and a full folder gives up only what is a day old", async () => {
  const { open, folder, asked } = await rig();
  const kept = Array.from({ length: 50 }, (_, patch) => `tofu-1.8.${patch}`);
  for (const name of [...kept, "tofu-1.9.1.part", "tofu-1.6.0"]) mkdirSync(join(folder, name), { recursive: true });
  const age = (name, days) => utimesSync(join(folder, name), 0, Date.now() / 1000 - days * 86_400);
  age("tofu-1.6.0", 1000);
  const cache = await open();

  expect(readdirSync(folder).toSorted()).toEqual(kept.toSorted());
  await expect(cache.pathOf(tofu)).rejects.toThrow("has used 50 downloaded engines within a day, the limit");
  expect(asked).toEqual([]);

  age("tofu-1.8.3", 2);
  age("tofu-1.8.7", 3);
  await cache.pathOf(tofu);
  expect(readdirSync(folder).toSorted()).toEqual(kept.with(7, "tofu-1.9.1").toSorted());
});

describe("the makers' keys", () => {
  beforeEach(() => void vi.setSystemTime("2030-02-01"));
  afterEach(() => void vi.useRealTimers());
  const read = (end) => readFileSync(new URL(`fixtures/terraform_1.5.7_SHA256SUMS${end}`, import.meta.url));

  test.each(["tofu", "terraform", "terragrunt"])("%s's has its fingerprint, and can sign", async (kind) => {
    const [key] = await makersKeys(kind);
    await expect(key.getSigningKey()).resolves.toBeDefined();
  });

  test("HashiCorp's own sums of 2023 hold under its key as it was extended since", async () => {
    await expect(checkSignature(read(""), read(".sig"), await makersKeys("terraform"))).resolves.toBeUndefined();
    await expect(checkSignature(read(""), read(".sig"), await makersKeys("tofu"))).rejects.toThrow("signing key");
  });

  test("once it has expired, the refusal says how to get a newer one", async () => {
    const release = { kind: "terraform", version: "1.5.7" };
    const { open, files, paths, config } = await rig(release);
    Object.assign(files, { [paths.sums]: read(""), [paths.signature]: read(".sig") });
    delete config.engine_mirrors.terraform.key;
    vi.setSystemTime("2030-04-01");
    await expect((await open()).pathOf(release)).rejects.toThrow("has expired. Ask the operator to upgrade leadline");
  });
});
