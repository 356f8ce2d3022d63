import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { StoreLocation } from "../adapters/store/store.ts";
import type { Environment } from "../core/config/environment.ts";
import { md, prose } from "../core/text/text.ts";
import { messageOf, UserError } from "../core/text/user-error.ts";
import type { Cloud } from "../ports/cloud.ts";
import type { Address } from "./http.ts";

/** The process's variables, over those in `.env`. If they name no App, the one that the set-up page saved is used whole. */
export function loadEnvironment(given: Environment): Environment {
  const local = { ...variablesIn(".env"), ...given };
  if (local.APP_ID) return local;
  const saved = variablesIn(savedAppPath(local));
  return { ...local, ...saved, LEADLINE_URL: local.LEADLINE_URL || saved.LEADLINE_URL };
}

/** A cloud's library reads the process's own variables, and would not see those that `.env` names. */
export function shareWithLibraries(env: Environment, clouds: readonly Cloud[]): void {
  for (const [name, value] of Object.entries(env)) {
    if (value !== undefined && clouds.some(({ variables }) => variables.forLibrary.test(name)))
      process.env[name] = value;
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

function variablesIn(path: string): Environment {
  try {
    // A Python environment is often a folder named .env.
    return existsSync(path) && !statSync(path).isDirectory() ? parseEnv(readFileSync(path, "utf8")) : {};
  } catch (error) {
    const next = md`Let this user read it, or remove it.`;
    throw new UserError(md`${path} cannot be read: ${prose(messageOf(error))}.`, { next, cause: error });
  }
}
