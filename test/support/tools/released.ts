import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { cacheFolder, fillOnce } from "../../../src/adapters/tools/conda.ts";
import { md } from "../../../src/core/text/text.ts";
import { UserError } from "../../../src/core/text/user-error.ts";

/** The release that wrote store format 1. */
const commit = "d508d3c";
const folder = join(cacheFolder(), "released", commit);

await fillOnce(folder, async () => {
  process.stderr.write(`Installing leadline ${commit} from this repository's history…\n`);
  const cwd = new URL("../../..", import.meta.url);
  const archive = await execa("git", ["archive", commit], { cwd, encoding: "buffer", reject: false });
  if (archive.failed) {
    throw new UserError(md`The upgrade test needs the commit ${commit}.`, {
      next: md`Fetch the history with ${"git fetch --unshallow"}.`,
    });
  }
  await mkdir(folder);
  await execa("tar", ["-x"], { cwd: folder, input: archive.stdout });
  // The release's own script installs the packages of its own lock file.
  await execa(join(folder, "scripts/with-node"), ["true"]);
});

export const releasedEntry = join(folder, "src/cli/main.ts");
