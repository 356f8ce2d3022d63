import { createPrivateKey } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { StoreLocation } from "../adapters/store/store.ts";
import type { Environment } from "../core/config/environment.ts";
import { md, prose } from "../core/text/text.ts";
import { messageOf, UserError } from "../core/text/user-error.ts";
import type { Address } from "./http.ts";

export type AppSettings = {
  appId: number;
  privateKey: string;
  webhookSecret: string;
  webhookPath: string;
  baseUrl: string;
};

/** The process's variables, over those in `.env`. If they name no App, the one that the set-up page saved is used whole. */
export function loadEnvironment(given: Environment): Environment {
  const local = { ...variablesIn(".env"), ...given };
  if (local.APP_ID) return local;
  const saved = variablesIn(savedAppPath(local));
  return { ...local, ...saved, LEADLINE_URL: local.LEADLINE_URL || saved.LEADLINE_URL };
}

/** Google's library reads the process's own variables, and would not see those that `.env` names. */
export function shareWithGoogleLibrary(env: Environment): void {
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && /^(?:GOOGLE|GCE|CLOUDSDK)_/.test(name)) process.env[name] = value;
  }
}

export function savedAppPath(env: Environment): string {
  return join(storeLocation(env).dataDir, "app.env");
}

export function storeLocation(env: Environment): StoreLocation {
  const shared = env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return {
    dataDir: resolve(env.LEADLINE_DATA_DIR || join(shared, "leadline")),
    databaseUrl: env.DATABASE_URL || undefined,
  };
}

export function addressOf({ HOST, PORT }: Environment): Address {
  const port = Number(PORT || 3000);
  if (Number.isInteger(port) && port >= 0 && port <= 65_535) return { host: HOST || undefined, port };
  throw new UserError(md`${"PORT"} is ${PORT ?? ""}, which is not a port.`, {
    next: md`Set it to a number up to 65535.`,
  });
}

/** Where people reach GitHub, and where its API is, by Probot's variables. */
export function githubUrls({ GHE_HOST, GHE_PROTOCOL }: Environment): { web: string; api: string } {
  if (!GHE_HOST) return { web: "https://github.com", api: "https://api.github.com" };
  const web = `${GHE_PROTOCOL || "https"}://${GHE_HOST}`;
  return { web, api: `${web}/api/v3` };
}

/** Undefined while no App is configured. */
export function appSettings(env: Environment): AppSettings | undefined {
  const { APP_ID, PRIVATE_KEY, PRIVATE_KEY_PATH, WEBHOOK_SECRET } = env;
  if (!APP_ID && !PRIVATE_KEY && !PRIVATE_KEY_PATH) return undefined;
  if (!/^\d+$/.test(APP_ID ?? "")) {
    throw new UserError(md`${"APP_ID"} is missing or not a number.`, { next: md`It is on the App's settings page.` });
  }
  // Probot's examples use "development", so anyone could sign with it.
  if (!WEBHOOK_SECRET?.trim() || WEBHOOK_SECRET === "development") {
    const next = md`Set it to a random secret, and give the same in the App's webhook settings.`;
    throw new UserError(md`${"WEBHOOK_SECRET"} is not set to a secret, so anyone could send commands.`, { next });
  }
  return {
    appId: Number(APP_ID),
    privateKey: privateKeyOf(env),
    webhookSecret: WEBHOOK_SECRET,
    webhookPath: env.WEBHOOK_PATH || "/api/github/webhooks",
    baseUrl: githubUrls(env).api,
  };
}

function privateKeyOf({ PRIVATE_KEY, PRIVATE_KEY_PATH }: Environment): string {
  try {
    const given = PRIVATE_KEY || (PRIVATE_KEY_PATH ? readFileSync(PRIVATE_KEY_PATH, "utf8") : "");
    const pem = given.includes("-----BEGIN") ? given.replaceAll("\\n", "\n") : Buffer.from(given, "base64").toString();
    return createPrivateKey(pem).export({ type: "pkcs8", format: "pem" }).toString();
  } catch (error) {
    const why =
      error instanceof Error && "path" in error ? prose(messageOf(error)) : md`it is missing, or not a key in PEM form`;
    const next = md`Set ${"PRIVATE_KEY"} to the App's key, or ${"PRIVATE_KEY_PATH"} to its file.`;
    throw new UserError(md`The App's private key cannot be read: ${why}.`, { next, cause: error });
  }
}

function variablesIn(path: string): Environment {
  try {
    // A Python environment is often a folder named .env.
    return existsSync(path) && !statSync(path).isDirectory() ? parseEnv(readFileSync(path, "utf8")) : {};
  } catch (error) {
    const next = md`Let this user read it, or remove it.`;
    throw new UserError(md`${path} cannot be read: ${prose(messageOf(error))}.`, { next, cause: error });
  }
}
