import { decode } from "../../core/text/decode.ts";
import { readJson } from "./json.ts";
import { readNative } from "./native.ts";
import { loadParser } from "./parser.ts";
import { readTerragrunt } from "./terragrunt.ts";

const readers = { json: readJson, native: readNative, terragrunt: readTerragrunt };

export type HclSource = { syntax: keyof typeof readers; bytes: Uint8Array };

/** Parses on the calling thread, and gives what the reader made of it as JSON. */
export async function hclToJson({ syntax, bytes }: HclSource): Promise<string> {
  return JSON.stringify(readers[syntax](decode(bytes), await loadParser()));
}
