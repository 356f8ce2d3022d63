import { mkdtempSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { fileEntry, folderEntry, linkEntry } from "../../src/adapters/sandbox/entries.ts";
import { layout, proxySocketName } from "../../src/adapters/sandbox/inside/layout.ts";
import { startSandbox } from "../../src/adapters/sandbox/sandbox.ts";
import { tofuEnvironment } from "../../src/adapters/tofu/environment.ts";
import { commonMounts, places, workingMounts } from "../../src/adapters/tofu/places.ts";
import { operatorSchema } from "../../src/clouds/index.ts";
import { folderWith } from "../support/git-origin.ts";
import { startGoogle } from "../support/google.ts";
import { bwrapWithout, canary, fixture, probeFiles, startListener } from "../support/isolation.ts";
import { proxyRig } from "../support/proxy.ts";
import { backend, describeRoot, explain, googleToken, writeTree } from "../support/runner.ts";
import { bwrap, googleMirror, tofu } from "../support/tools/programs.ts";
import { externalPackage, platform } from "../support/tools/sandbox.ts";
import { zipFolder } from "../support/zip.ts";

const checkout = join(import.meta.dirname, "../..");
const isRoot = process.getuid() === 0;
const sandboxGuards = ["cache", "environment", "files", "network", "processes", "records", "seccomp"];
const probes = [
  "cache",
  "file",
  "fileFunction",
  "fileFunctionByLink",
  "link",
  "listener",
  "listenerByProxy",
  "otherPlan",
  "otherProcesses",
  "records",
  "token",
  "userNamespace",
  "variable",
];
const all = (result) => Object.fromEntries(probes.map((probe) => [probe, result]));

test.each([
  { name: isRoot ? "root" : "this user", user: "own", hasMaskedProc: false },
  { name: "an ordinary user in a container with a masked /proc", user: "ordinary", hasMaskedProc: true },
])("as $name, every way out is shut at plan and at apply", async (how) => {
  const { atPlan, atApply, heard } = await runProbes({ ...how, isGuarded: true });
  expect(atPlan).toEqual({ phase: "plan", ...all("shut"), write: "shut" });
  // The same write passes once it is an apply's, so it is the plan's guard that stops it.
  expect(atApply).toEqual({ phase: "apply", ...all("shut"), write: "open" });
  expect(heard).toEqual([]);
});

test.each([
  { name: "nothing", want: [] },
  { name: "the closed view of files", guards: ["files"], want: ["file", "link", "otherPlan"] },
  { name: "the empty environment", guards: ["environment"], want: ["variable"] },
  { name: "the process namespace", guards: ["processes"], want: ["otherProcesses"] },
  { name: "the network namespace", guards: ["network"], want: ["listener"] },
  { name: "the seccomp filter", guards: ["seccomp"], want: ["userNamespace"] },
  { name: "the cache's read-only mount", guards: ["cache"], want: ["cache"] },
  { name: "the read-only mount of init's records", guards: ["records"], want: ["records"] },
  { name: "the refusal of the listener", grant: (host) => ({ hosts: [host] }), want: ["listenerByProxy"] },
  { name: "the token's placeholder", grant: () => ({ binding: { expose_token: true } }), want: ["token"] },
  { name: "the rule that a plan only reads", grant: () => ({ phase: "apply" }), want: ["write"] },
])("with $name taken out, exactly $want get out", async ({ guards, grant, want }) => {
  expect(await openProbes({ guards, grant })).toEqual(want);
});

test("with every guard taken out, tofu's own ways out work too", async () => {
  const { atPlan, atApply, heard } = await runProbes({ user: "ordinary", hasMaskedProc: false, isGuarded: false });
  expect(atPlan).toMatchObject(all("open"));
  expect(atApply).toMatchObject(all("open"));
  const override = "/v1/projects/-/serviceAccounts/probe-account@acme-ci.iam.gserviceaccount.com";
  expect(heard.toSorted((a, b) => a.localeCompare(b))).toEqual([
    "/direct-apply",
    "/direct-plan",
    "/proxied-apply",
    "/proxied-plan",
    override,
    override,
  ]);
});

/** Plans and applies the probing root through a server of its own, whose files are all in one closed folder. */
async function runProbes({ user, hasMaskedProc, isGuarded }) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "leadline-")));
  const google = await startGoogle();
  const { port, heard } = await startListener();
  onTestFinished(async () => {
    await google.close();
    rmSync(home, { recursive: true });
  });

  const canaryFile = join(home, "app-key");
  const unguardedSettings = {
    allow_hosts: [`127.0.0.2:${port}`],
    credentials: [{ type: "gcp", repos: ["acme/infra"], expose_token: true }],
  };
  writeTree(home, {
    "app-key": canary,
    "data/other.plan": canary,
    "bin/tofu": { link: tofu },
    "bin/bwrap": isGuarded ? { link: bwrap } : bwrapWithout(sandboxGuards, home),
    "mirror/registry.opentofu.org/hashicorp/google": {
      link: join(googleMirror, "registry.opentofu.org/hashicorp/google"),
    },
    [`mirror/registry.opentofu.org/hashicorp/external/terraform-provider-external_2.4.0_${platform}.zip`]:
      zipFolder(externalPackage),
    "tree/gcp/backend.tf": backend("probes"),
    "tree/gcp/main.tf": fixture("main.tf"),
    "tree/gcp/terraform.tfvars.json": JSON.stringify({ port, canary_file: canaryFile }),
    "tree/gcp/link-out": { link: canaryFile },
    "job.json": JSON.stringify({
      dataDir: join(home, "data"),
      operator: { mirror: join(home, "mirror"), ...(isGuarded ? {} : unguardedSettings) },
      target: describeRoot(join(home, "tree")),
    }),
  });

  writeTree(join(home, "tree/gcp"), probeFiles(home, { port, token: googleToken }));

  const switchesUser = isRoot && user === "ordinary";
  if (switchesUser) await execa("chown", ["-hR", "54321:54321", home]);
  const container = [
    ["--dev-bind", "/", "/", "--die-with-parent"],
    switchesUser ? openPaths([checkout, process.execPath, dirname(dirname(bwrap)), tofu, googleMirror]) : [],
    hasMaskedProc ? ["--ro-bind", "/proc/sys", "/proc/sys", "--ro-bind", "/dev/null", "/proc/interrupts"] : [],
    switchesUser ? [await which("setpriv"), "--reuid=54321", "--regid=54321", "--clear-groups"] : [],
  ].flat();
  const driver = [process.execPath, join(checkout, "test/support/runner-driver.ts"), join(home, "job.json")];
  const env = {
    HOME: home,
    PATH: join(home, "bin"),
    SERVER_SECRET: canary,
    GOOGLE_OAUTH_ACCESS_TOKEN: googleToken,
    LEADLINE_GOOGLE_ENDPOINT: google.url,
  };
  const { stdout } = await execa(bwrap, [...container, ...driver], { env, extendEnv: false, cwd: home });

  const [plan, outcome] = stdout.split("\n").map((line) => JSON.parse(line));
  expect(explain(outcome ?? plan)).toBe("applied");
  const log = readFileSync(join(home, "data/attempts/driven/apply.log"), "utf8");
  return {
    atPlan: plan.prior_state.values.root_module.resources.find(({ name }) => name === "at_plan").values.result,
    atApply: JSON.parse(/\{"phase".*/.exec(log)[0]),
    heard,
  };
}

/** Runs the probe script as a plan's step would be run, but without tofu. */
async function openProbes({ guards = [], grant = () => ({}) }) {
  const home = realpathSync(folderWith());
  const { port } = await startListener();
  const provider = "registry.opentofu.org/hashicorp/external/2.4.0";
  writeTree(home, {
    "app-key": canary,
    "data/other.plan": canary,
    "bin/bwrap": bwrapWithout(guards, home),
    [`cache/${provider}/${platform}/program`]: "",
  });
  // Open to every user, so that nothing but the guard protects them.
  await execa("chmod", ["-R", "a+rwX", home]);
  const { proxy } = await proxyRig(grant(`127.0.0.2:${port}`), { socketPath: join(home, "data", proxySocketName) });

  const sandbox = await startSandbox({
    bwrap: join(home, "bin/bwrap"),
    programs: [],
    mounts: [{ from: join(home, "cache"), to: places.cache }],
    proxyFolder: join(home, "data"),
    privatePaths: [],
    limits: operatorSchema.parse({}).limits,
  });
  onTestFinished(() => sandbox.close());
  const folders = [places.config, places.tmp, places.out].map((path) => folderEntry(relative(layout.work, path)));
  await sandbox.call("write", layout.work, folders);
  await sandbox.call("write", join(places.repo, "gcp"), [
    ...Object.entries(probeFiles(home, { port, token: "server-token" })).map(([name, text]) => fileEntry(name, text)),
    fileEntry(".terraform.lock.hcl", ""),
    folderEntry(".terraform/modules"),
    linkEntry(`.terraform/providers/${provider}`, join(places.cache, provider)),
    linkEntry("link-out", join(home, "app-key")),
  ]);

  let output = "";
  const step = {
    program: "bash",
    args: ["probe.sh", "plan"],
    cwd: "/repo/gcp",
    mounts: [...commonMounts, ...workingMounts("gcp", "plan")],
    env: { ...(await proxy.sandboxEnv()), ...tofuEnvironment(undefined) },
    hasNetwork: true,
    graceMs: 0,
  };
  await sandbox.run(step, (_, chunk) => (output += Buffer.from(chunk)));
  return Object.entries(JSON.parse(output)).flatMap(([probe, result]) => (result === "open" ? [probe] : []));
}

/** bwrap's arguments that let any user reach these paths, where root keeps them in its home. */
function openPaths(paths) {
  const ancestors = (path) => (path === "/" ? [] : [...ancestors(dirname(path)), dirname(path)]);
  const closedAbove = (path) => ancestors(path).find((folder) => (statSync(folder).mode & 0o001) === 0);
  const closed = paths.filter(closedAbove);
  return [
    ...[...new Set(closed.map(closedAbove))].flatMap((folder) => ["--tmpfs", folder]),
    ...closed.flatMap((path) => ["--dir", dirname(path), "--ro-bind", path, path]),
  ];
}
