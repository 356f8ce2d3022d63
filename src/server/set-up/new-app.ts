import { access, constants, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Logger } from "pino";
import { z } from "zod";
import { openTransport } from "../../forges/github/transport.ts";
import { md, prose } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";

export type NewApp = z.output<typeof newAppSchema>;

const newAppSchema = z.object({
  id: z.int(),
  name: z.string(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string().includes("PRIVATE KEY"),
  webhook_secret: z.string().regex(/^[^'\s]+$/),
});

/** Trades the code that GitHub sent back for the App's key and secret. That works once, within an hour. */
export async function convertManifest(api: string, code: string, log: Logger): Promise<NewApp> {
  const next = md`Reload to try again. If that fails, delete the App in GitHub's settings and start over.`;
  if (!/^[\w-]+$/.test(code)) throw new UserError(md`GitHub sent back no code for the App.`, { next });
  const send = openTransport(api, (warning) => log.warn(warning.replaceAll(code, "***")));
  const { data, message } = await send("POST /app-manifests/{code}/conversions", { code }, undefined);
  const app = newAppSchema.safeParse(data).data;
  if (app) return app;
  const why = message ? prose(message.replaceAll(code, "***")) : md`its reply lacks the key or the webhook secret`;
  throw new UserError(md`GitHub did not hand over the App: ${why}.`, { next });
}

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
  const variables = {
    APP_ID: app.id,
    PRIVATE_KEY: app.pem,
    WEBHOOK_SECRET: app.webhook_secret,
    LEADLINE_URL: publicUrl,
  };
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
