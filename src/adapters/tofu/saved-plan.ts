import { deserialize, serialize } from "node:v8";
import { gunzipSync, gzipSync } from "node:zlib";
import { z } from "zod";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { backendSchema } from "./backend.ts";

const bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array);

const entries = z.array(
  z.object({ path: z.string(), kind: z.enum(["file", "link", "folder"]), mode: z.int(), data: bytes }),
);

/** What a root's driver made of the tree, and how it would call tofu. */
const drivenSchema = z.object({
  dir: z.string(),
  variableArgs: z.array(z.string()),
  backendConfig: z.array(z.string()),
  parallelism: z.int().optional(),
  env: z.record(z.string(), z.string()),
  secrets: z.array(z.string()),
  isMocked: z.boolean(),
  written: entries,
  removed: z.array(z.string()),
});

export type Driven = z.output<typeof drivenSchema>;

const bundleSchema = z.object({
  format: z.literal(1),
  planFile: bytes,
  /** What `show -json` made of the plan file. It tells an apply which values to mask. */
  json: bytes,
  lockFile: z.string(),
  /** `.terraform/modules` as init left it, before the plan could write there. Equal files share their `data`. */
  modules: entries,
  /** What the plan wrote to the tree and to /tmp, such as an archive that the apply uploads. */
  written: entries,
  removed: z.array(z.string()),
  backend: backendSchema.optional(),
  backends: z.array(z.string()),
  usesEncryption: z.boolean(),
  /** An apply reads no data source again, so its proxy would never learn of these. */
  clusterEndpoints: z.array(z.string()),
  driven: drivenSchema.optional(),
});

export type PlanBundle = z.output<typeof bundleSchema>;

/** A plan file is a zip archive, unless tofu has encrypted it. */
export function isInClear(planFile: Uint8Array): boolean {
  return Buffer.from(planFile.subarray(0, 4)).equals(Buffer.from("PK\x03\x04"));
}

export function packPlan(saved: PlanBundle): Uint8Array {
  return gzipSync(serialize(saved), { level: 1 });
}

export function unpackPlan(packed: Uint8Array): PlanBundle {
  try {
    return bundleSchema.parse(deserialize(gunzipSync(packed)));
  } catch (error) {
    throw new UserError(md`The saved plan cannot be read.`, {
      next: md`Comment ${"/plan"} to make a new one.`,
      cause: error,
    });
  }
}
