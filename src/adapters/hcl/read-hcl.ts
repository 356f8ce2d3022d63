import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { HclFile } from "../../core/roots/hcl-file.ts";
import type { TerragruntFile } from "../../core/roots/terragrunt/syntax.ts";
import { hclToJsonOnThread } from "./thread.ts";
import { type HclSource, hclToJson } from "./to-json.ts";

/** Anyone who can open a PR has their files parsed, and a large one would keep webhooks waiting for seconds. */
const maxBytesOnMainThread = 32 * 1024;

// Two commits of a repository share nearly all of their files. Results are kept as JSON because that has a size
// to bound, and because a string cut from a file would keep the whole file in memory.
const cache = new LRUCache<string, string>({ maxSize: 32_000_000, sizeCalculation: (json) => json.length });

/** Never fails on bad input: the result then has a `flaw`, and holds what could still be made out. */
export async function readHcl(path: string, bytes: Uint8Array): Promise<HclFile> {
  return JSON.parse(await cached({ syntax: path.endsWith(".json") ? "json" : "native", bytes })) as HclFile;
}

/** Likewise. */
export async function readTerragruntFile(bytes: Uint8Array): Promise<TerragruntFile> {
  return JSON.parse(await cached({ syntax: "terragrunt", bytes })) as TerragruntFile;
}

async function cached({ syntax, bytes }: HclSource): Promise<string> {
  const key = `${syntax}:${hash("sha256", bytes, "base64")}`;
  const json = cache.get(key) ?? (await parse({ syntax, bytes }));
  cache.set(key, json);
  return json;
}

function parse({ syntax, bytes }: HclSource): Promise<string> {
  if (bytes.length <= maxBytesOnMainThread) return hclToJson({ syntax, bytes });
  // A thread is sent the whole buffer behind a view, which may hold every file of the tree.
  return hclToJsonOnThread({ syntax, bytes: new Uint8Array(bytes) });
}
