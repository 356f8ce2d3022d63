import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { gitLfs } from "./tools/git-lfs.ts";

/** A person's own clone of a branch on the GitHub stand-in, with the real git and git-lfs. */
export async function workingCopy(github, repo: string, { by = "admin", branch = "main" } = {}) {
  const home = mkdtempSync(join(github.site.folder, "home-"));
  const dir = join(home, "work");
  const env = { PATH: `${dirname(gitLfs)}:${process.env.PATH}`, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  const run = (cwd, args) => execa("git", args, { cwd, env, extendEnv: false });
  const settings = {
    "user.name": by,
    "user.email": `${by}@example.com`,
    "credential.helper": `!echo username=${by}; echo password=any; true`,
    "lfs.locksverify": "false",
  };
  for (const [key, value] of Object.entries(settings)) await run(home, ["config", "--global", key, value]);
  await run(home, ["lfs", "install"]);
  await run(home, ["clone", "--recurse-submodules", "--branch", branch, `${github.url}/${repo}.git`, dir]);
  const git = async (...args: string[]) => (await run(dir, args)).stdout;

  return {
    dir,
    git,
    /** Records a submodule without looking at it, as any URL needs. */
    async link(path: string, url: string, commit: string) {
      await git("config", "-f", ".gitmodules", `submodule.${path}.path`, path);
      await git("config", "-f", ".gitmodules", `submodule.${path}.url`, url);
      mkdirSync(join(dir, path), { recursive: true });
      await git("update-index", "--add", "--cacheinfo", `160000,${commit},${path}`);
    },
    async push(files = {}, ...flags: string[]) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(dir, path)), { recursive: true });
        writeFileSync(join(dir, path), content);
      }
      await git("add", "--all");
      await git("commit", "--allow-empty", "--message", "Change");
      await git("push", ...flags);
      return git("rev-parse", "HEAD");
    },
  };
}
