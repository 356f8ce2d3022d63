// Each file in tools/ installs its programs as it loads. This loads those that the chosen tests import, while there is
// still a network.
import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { UserError } from "../../src/core/text/user-error.ts";
import { chosenFiles } from "./tiers.ts";

const tests = resolve("test");
const reached = new Set(chosenFiles(process.argv.slice(2)).map((file) => resolve(file)));
for (const file of reached) {
  for (const [, path] of readFileSync(file, "utf8").matchAll(/(?:from |import\(?) ?"(\.[^"]+\.ts)"/g)) {
    const imported = resolve(dirname(file), path);
    if (imported.startsWith(`${tests}/`) && existsSync(imported)) reached.add(imported);
  }
}

try {
  for (const file of reached) if (dirname(file) === resolve(tests, "support/tools")) await import(file);
  console.log((await import("./tools/programs.ts")).bwrap);
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message);
  process.exit(2);
}
