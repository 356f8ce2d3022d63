import { join } from "node:path";
import which from "which";
import { condaPrefix } from "../../../src/adapters/tools/conda.ts";
import { md } from "../../../src/core/text/text.ts";
import { UserError } from "../../../src/core/text/user-error.ts";

const prefix = await condaPrefix({ name: "git-lfs", version: "3.7.1" });
export const gitLfs = prefix ? join(prefix, "bin/git-lfs") : await which("git-lfs", { nothrow: true });
if (!gitLfs) throw new UserError(md`The tests need git-lfs.`, { next: md`Install micromamba, or put it on PATH.` });
