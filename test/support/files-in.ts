import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Each file under a folder, as `[path, content]`. A job that has just ended may still be removing its own. */
export function filesIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return unlessRemoved(() => filesIn(path));
    return entry.isFile() ? unlessRemoved(() => [[path, readFileSync(path, "latin1")]]) : [];
  });
}

function unlessRemoved(read) {
  try {
    return read();
  } catch (error) {
    if (error.code !== "ENOENT") throw error;
    return [];
  }
}
