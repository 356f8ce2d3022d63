import { access, constants, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { md, prose } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";
import type { NewApp } from "../../ports/forge-plugin.ts";

/** Finds a folder that cannot be written before there is a key to lose. */
export async function prepareToSave(path: string): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await access(dirname(path), constants.W_OK);
  } catch (error) {
    throw new UserError(md`The data folder ${dirname(path)} cannot be written: ${prose(messageOf(error))}.`, {
      next: md`Set ${"LEADLINE_DATA_DIR"} to a folder that this user can write.`,
      cause: error,
    });
  }
}

export async function saveApp(path: string, app: NewApp, publicUrl: string): Promise<void> {
  const variables = { ...app.variables, LEADLINE_URL: publicUrl };
  const lines = Object.entries(variables).map(([name, value]) => `${name}='${value}'\n`);
  // A new file, so that it has this mode whatever stood there, and is never seen half written.
  const draft = `${path}.new`;
  try {
    await rm(draft, { force: true });
    await writeFile(draft, lines.join(""), { mode: 0o600, flag: "wx", flush: true });
    await rename(draft, path);
  } catch (error) {
    throw new UserError(md`The App was created, but cannot be saved: ${prose(messageOf(error))}.`, {
      next: md`Mend that and reload the page, without restarting leadline: it holds the only copy of the key.`,
      cause: error,
    });
  }
}
