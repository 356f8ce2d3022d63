import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { z } from "zod";
import type { StoreLocation } from "../adapters/store/store.ts";
import { ForgeError } from "../core/model/forge-error.ts";
import type { Forge } from "../ports/forge.ts";
import { type AppRights, judgeInstalls, judgeRights } from "./judge/app.ts";
import { notForwarded } from "./store.ts";
import { type Diagnosis, failedBy, ok, warning } from "../core/diagnosis/diagnosis.ts";
import { counted, md } from "../core/text/text.ts";

const manifest = z.object({
  default_permissions: z.record(z.string(), z.string()),
  default_events: z.array(z.string()),
});

const hourMs = 3_600_000;

type Use = {
  repo: string | undefined;
  checksDrift: boolean;
  merges: boolean;
  takesProwEvents: boolean;
  location: StoreLocation;
};

export async function examineApp(github: Forge, use: Use): Promise<Diagnosis[]> {
  const { repo, takesProwEvents, location } = use;
  const found: Diagnosis[] = [];
  try {
    const app = await github.app();
    found.push(ok("app", md`GitHub accepts the key of ${app.login}, which belongs to ${app.owner}.`));
    const wanted = await wantedRights();
    found.push(...judgeRights(app, takesProwEvents ? { ...wanted, events: [] } : wanted, use));
    found.push(judgeInstalls(await github.installedRepos(), repo));
    if (app.events.length === 0) return found;

    const failed = (await github.failedDeliveries(github.now() - hourMs)).map(({ guid }) => guid);
    const missed = takesProwEvents ? await notForwarded(location, failed) : failed;
    if (missed.length === 0) return found;
    const text = md`GitHub could not deliver ${counted(missed.length, "webhook")} in the last hour.`;
    const fix = md`Check that the server is up, and the webhook's URL and secret. Advanced, in the App's settings, shows each reply.`;
    return [...found, warning("app", text, fix)];
  } catch (error) {
    const isRefused = error instanceof ForgeError && (error.status === 401 || error.status === 404);
    const fix = isRefused
      ? md`Check that ${"APP_ID"} and the private key are the same App's.`
      : md`Check the way to GitHub, and ${"GHE_HOST"} if it is set.`;
    return [...found, failedBy("app", error, fix)];
  }
}

async function wantedRights(): Promise<AppRights> {
  const read = manifest.parse(parse(await readFile(new URL("../../app.yml", import.meta.url), "utf8")));
  return { permissions: read.default_permissions, events: read.default_events };
}
