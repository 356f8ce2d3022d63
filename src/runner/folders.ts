import { join } from "node:path";

/** The runner's parts of the data folder. */
export function foldersIn(
  dataDir: string,
): Record<"attempts" | "compiled" | "downloads" | "providers" | "sockets", string> {
  return {
    attempts: join(dataDir, "attempts"),
    compiled: join(dataDir, "compiled"),
    downloads: join(dataDir, "engines"),
    providers: join(dataDir, "providers"),
    sockets: join(dataDir, "sockets"),
  };
}
