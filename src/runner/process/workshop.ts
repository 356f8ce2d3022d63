import { dirname, join, relative } from "node:path";
import { fileEntry } from "../../adapters/sandbox/entries.ts";
import { programInside, systemPath } from "../../adapters/sandbox/host.ts";
import type { Entry } from "../../adapters/sandbox/inside/files.ts";
import { initMounts, places, seen } from "../../adapters/tofu/places.ts";
import type { Workshop } from "../../ports/driver.ts";
import { capture } from "./capture.ts";
import { isTofuFailure } from "./failures.ts";
import { requireFolder } from "./init.ts";
import { enterGrant, grantOf, type Session } from "./session.ts";
import { tryTofu } from "./tofu.ts";
import { collect } from "./tree.ts";

const bases = { repo: places.repo, own: places.driver };

/** What a driver may do with a session's sandbox. */
export function openWorkshop(session: Session, program: { name: string; path: string }): Workshop {
  const { sandbox } = session;
  const engine = programInside(session.target.engine.path);
  const tool = dirname(dirname(engine));
  const mounts = [...initMounts, { from: places.driver, to: seen.driver, isWritable: true }, { from: tool, to: tool }];
  const PATH = [join(seen.driver, "bin"), dirname(programInside(program.path)), systemPath].join(":");

  async function read(base: string, isWanted: (path: string) => boolean): Promise<Map<string, string>> {
    const listed = (await sandbox.call("list", base)).filter(({ path, kind }) => kind === "file" && isWanted(path));
    return new Map(
      (await collect(session, base, listed)).map(({ path, data }) => [path, Buffer.from(data).toString()]),
    );
  }

  return {
    paths: { repo: seen.repo, own: seen.driver, engine },
    async run(args, { dir, env, backends }) {
      await requireFolder(session, dir);
      // Like init, it fetches code and reads states. The root's own binding decides which.
      const grant = grantOf(session, { phase: "init", providers: [], backends, isReadOnly: true });
      const given = { ...(await enterGrant(session, grant)), ...env, PATH, HOME: "/home/sandbox", USER: "sandbox" };
      const cwd = join(seen.repo, dir);
      // Its standard output repeats that of the programs which fetch secrets.
      const step = { program, args, cwd, mounts, grant, env, wrapper: ["env", `PATH=${PATH}`], onOutput() {} };
      const { error } = await tryTofu(session, step);
      if (error && !isTofuFailure(error)) throw error;
      return { env: given, error };
    },
    async search(pattern) {
      const args = ["-rlIZE", "-e", pattern, seen.repo];
      const step = { program: "grep", args, cwd: "/", mounts: initMounts, env: {}, hasNetwork: false };
      const { exitCode, stdout, stderr } = await capture(session, step);
      if (exitCode > 1) throw new Error(`grep failed: ${stderr}`);
      const found = new Set(
        String(stdout)
          .split("\0")
          .map((path) => relative(seen.repo, path)),
      );
      return read(places.repo, (path) => found.has(path));
    },
    write: (base, files) => sandbox.call("write", bases[base], [...files].map(entryOf)),
    remove: (base, paths) => sandbox.call("remove", bases[base], paths),
    readOwn: () => read(places.driver, () => true),
    hide: (secrets) => secrets.forEach((secret) => session.hidden.add(secret)),
  };
}

function entryOf([path, text]: [string, string]): Entry {
  return { ...fileEntry(path, text), mode: text.startsWith("#!") ? 0o755 : 0o644 };
}
