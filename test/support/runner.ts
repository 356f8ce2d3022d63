import { randomInt } from "node:crypto";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { vi } from "vitest";
import { clouds, operatorSchema } from "../../src/clouds/index.ts";
import { failureText } from "../../src/core/report/failure.ts";
import { openRunner } from "../../src/runner/client.ts";
import { filesIn } from "./files-in.ts";
import { startGoogle } from "./google.ts";

export const googleToken = "ya29.the-servers-own-token";

export type Bench = Awaited<ReturnType<typeof openBench>>;

/** A real runner in a folder of its own, with the Google stand-in behind its proxy. */
export async function openBench({ operator = {}, env = {}, dataName = "data" } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "leadline-"));
  const google = await startGoogle();
  const logged = [];
  const options = {
    dataDir: join(folder, dataName),
    operator: operatorSchema.parse(operator),
    clouds,
    env: {
      PATH: process.env.PATH,
      GOOGLE_OAUTH_ACCESS_TOKEN: googleToken,
      LEADLINE_GOOGLE_ENDPOINT: google.url,
      ...env,
    },
    log: (line) => logged.push(line),
  };
  const runners = [];
  /** Another runner: on the same data folder it is a restarted server, on a new one another machine. */
  const open = async (changes = {}) => {
    const opened = await openRunner({ ...options, ...changes });
    runners.push(opened);
    return opened;
  };
  const runner = await open();

  /** The root is `gcp` unless `root` says otherwise. */
  const target = (files, root = {}, engine = runner.engines[0]) => ({
    ...describeRoot(writeTree(mkdtempSync(join(folder, "tree-")), files), root),
    engine,
  });

  let attempts = 0;
  return {
    folder,
    google,
    logged,
    options,
    runner,
    open,
    target,
    /** Throws unless the plan succeeds. */
    async plan(planned, request = {}) {
      const outcome = await runner.plan({ target: planned, ...request });
      if (outcome.state !== "planned") throw new Error(explain(outcome));
      return { ...outcome, document: JSON.parse(Buffer.from(outcome.json).toString()) };
    },
    async apply(applied, { saved }, on = runner) {
      const id = `attempt-${++attempts}`;
      await on.startApply(id, { target: applied, saved });
      return on.watchApply(id);
    },
    async close() {
      for (const each of runners) await each.close();
      await google.close();
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

export function describeRoot(treeDir, { dir = "gcp", ...root } = {}) {
  return {
    treeDir,
    root: { dir, name: dir, workspace: "default", varFiles: [], backendConfig: [], after: [], isOptIn: false, ...root },
    grantee: { repo: "acme/infra", rootDir: dir, appOwner: "acme" },
  };
}

/** A file that starts with `#!` is executable, and `{ link }` is a symbolic link. */
export function writeTree(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (typeof content.link === "string") symlinkSync(content.link, join(folder, path));
    else writeFileSync(join(folder, path), content, { mode: String(content).startsWith("#!") ? 0o755 : 0o644 });
  }
  return folder;
}

export function backend(prefix) {
  return `terraform {\n  backend "gcs" {\n    bucket = "acme-state"\n    prefix = "${prefix}"\n  }\n}\n`;
}

export function provisioner(name, command, rest = "") {
  return `resource "terraform_data" "${name}" {\n  ${rest}\n  provisioner "local-exec" {\n    command = ${JSON.stringify(command)}\n  }\n}\n`;
}

/** The failure as a comment would give it, or else the state. */
export function explain(outcome) {
  return outcome.failure ? failureText(outcome.failure, (text) => text).plain : outcome.state;
}

/** The content of every file under a folder. */
export function everythingIn(folder) {
  return filesIn(folder)
    .map(([, content]) => content)
    .join("\n");
}

/** The ids of the processes whose command line holds this text. */
export function processesWith(text) {
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
    } catch {
      return "";
    }
  };
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name) && commandOf(name).includes(text));
}

/** A command that waits for as long as any test may, and that `processesWith` tells from every other. */
export function longSleep() {
  return `sleep 170.${randomInt(1e9)}`;
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 60_000, interval: 50 });
}
