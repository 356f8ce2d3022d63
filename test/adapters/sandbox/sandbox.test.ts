import { readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { afterAll, beforeAll, expect, test } from "vitest";
import { fileEntry, folderEntry, linkEntry } from "../../../src/adapters/sandbox/entries.ts";
import { type Sandbox, startSandbox } from "../../../src/adapters/sandbox/sandbox.ts";
import { eventually, longSleep, processesWith } from "../../support/runner.ts";
import { bwrap } from "../../support/tools/programs.ts";

const limits = { memory_mb: 50, processes: 20, disk_mb: 5, output_mb: 1 };
/** Some folder among the system's, standing for a data folder that an operator put there. */
const [privateFolder, sharedFolder] = readdirSync("/usr/lib", { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && !/linux/.test(entry.name))
  .map(({ name }) => `/usr/lib/${name}`)
  .filter((folder) => readdirSync(folder).length > 0);

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({
    bwrap,
    programs: [],
    mounts: [],
    proxyFolder: tmpdir(),
    privatePaths: [privateFolder],
    limits,
  });
  await sandbox.call("write", "/work", [folderEntry("files")]);
});
afterAll(() => sandbox.close());

async function sh(script, graceMs = 0) {
  let output = "";
  const mounts = [{ from: "/work/files", to: "/files", isWritable: true }];
  const step = { program: "sh", args: ["-c", script], cwd: "/files", mounts, env: {}, hasNetwork: true, graceMs };
  const end = await sandbox.run(step, (_, chunk) => (output += Buffer.from(chunk)));
  return { ...end, output };
}

test.each([
  {
    passed: "memory_mb",
    script: "for i in 1 2 3 4; do (head -c 20000000 /dev/zero; sleep 170) | tail -c 20000000 & done; wait",
  },
  { passed: "processes", script: "for i in $(seq 25); do sleep 170 & done; wait" },
  { passed: "disk_mb", script: "cat /dev/zero >/tmp/fill" },
  { passed: "disk_mb", script: "cd /dev/shm; seq 6000 | xargs touch" },
  { passed: "output_mb", script: "yes" },
])("a step is stopped at $passed: $script", async ({ passed, script }) => {
  expect((await sh(script)).passed).toBe(passed);
  expect(await sh("echo next")).toEqual({ exitCode: 0, output: "next\n" });
});

test("nothing of a step outlives it, but what it wrote to its mounts", async () => {
  const sleep = longSleep();
  await sh(
    `setsid ${sleep} >/dev/null 2>&1 & touch kept /tmp/a ~/a; mkdir /tmp/b; touch /tmp/b/c; chmod 0 /tmp/b; sleep 0.1`,
  );
  expect(processesWith(sleep)).toEqual([]);
  expect((await sh("find /tmp ~ kept -type f")).output).toBe("kept\n");
});

test("a step is not root on the machine, and is interrupted once however often it is stopped", async () => {
  const sleep = longSleep();
  const running = sh(`trap 'echo interrupted' INT; ${sleep} & wait; sleep 0.5 & wait $!`);
  await eventually(() => expect(processesWith(sleep).length).toBeGreaterThan(2));
  for (const pid of processesWith(sleep)) expect(readFileSync(`/proc/${pid}/status`, "utf8")).not.toMatch(/^Uid:\t0/m);

  for (let times = 0; times < 3; times++) await sandbox.call("stop", 60_000);
  expect(await running).toEqual({ exitCode: 0, output: "interrupted\n" });
});

test("a step sees the system's programs, but none of the server's files or descriptors", async () => {
  expect((await sh(`ls -A ${privateFolder}`)).output).toBe("");
  expect((await sh(`ls -A ${sharedFolder}`)).output).not.toBe("");
  expect((await sh("ls -d /etc/shadow /root /opt /var /work /proxy /forwarder 2>/dev/null")).output).toBe("");
  expect((await sh("for n in 3 4 5 6 7 8 9; do true 2>/dev/null >&$n && echo $n; done 2>/dev/null")).output).toBe("");
});

test("a program that tofu starts cannot write to tofu's output or memory", async () => {
  const child = "exec >/dev/null 2>&1; echo forged >/proc/1/fd/1; (true 3<>/proc/1/mem) && exit 1; exit 0";
  expect(await sh(`sh -c '${child}' && echo honest`)).toEqual({ exitCode: 0, output: "honest\n" });
});

test("files cross the wall without following a link out", async () => {
  await sh("ln -s /work/etc out; ln -s /work/etc/passwd passwd; echo hello >real; ln -s real alias; mkfifo pipe");
  const read = (path) => sandbox.call("readPart", "/work/files", path, 0, 100);
  expect(await Promise.all(["out/passwd", "passwd", "../etc/passwd", "pipe"].map(read))).toEqual(
    Array(4).fill(undefined),
  );
  expect(String(await read("alias"))).toBe("hello\n");
  expect(await sandbox.call("list", "/work/files/out")).toEqual([]);

  const write = (...entries) => sandbox.call("write", "/work/files", entries);
  await expect(write(fileEntry("out/passwd", ""))).rejects.toThrow("not a folder");
  await expect(write(fileEntry("../etc/passwd", ""))).rejects.toThrow("not inside");
  await expect(write(fileEntry("a/b", ""), linkEntry("a", "/work/etc"), fileEntry("a/passwd", ""))).rejects.toThrow(
    "not a folder",
  );
  await write(fileEntry("passwd", "replaces the link"));
  await sandbox.call("remove", "/work/files", ["out/passwd"]);
  expect((await sh("id -un")).output).toBe("sandbox\n");
});

test("a machine that cannot run the sandbox says why", async () => {
  const setup = { bwrap, programs: [], mounts: [], proxyFolder: "/no/such/folder", privatePaths: [], limits };
  await expect(startSandbox(setup)).rejects.toThrow(/^bwrap: .*\/no\/such\/folder/);
});

test("a step that bubblewrap cannot set up is told from a program that fails in bubblewrap's words", async () => {
  const mounts = [{ from: "/work/gone", to: "/gone" }];
  const step = { program: "true", args: [], cwd: "/", mounts, env: {}, hasNetwork: true, graceMs: 0 };
  await expect(sandbox.run(step, () => undefined)).rejects.toThrow(/^its sandbox did not start: bwrap: .*\/work\/gone/);
  expect(await sh("echo 'bwrap: no' >&2; exit 1")).toEqual({ exitCode: 1, output: "bwrap: no\n" });
  expect((await sh("echo >&5")).output).toContain("Bad file descriptor");
});
