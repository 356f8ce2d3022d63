// Writes the JSON Schemas of the two config files from the zod schemas that validate them.
import { writeFileSync } from "node:fs";
import { z } from "zod";
import { operatorSchema } from "../src/clouds/index.ts";
import { repoSchema } from "../src/core/config/repo-schema.ts";

export const schemaFiles = {
  "leadline.schema.json": toJson(repoSchema, "A repository's .github/leadline.yml"),
  "operator.schema.json": toJson(operatorSchema, "The operator's file for leadline, named by LEADLINE_CONFIG"),
};

function toJson(schema: z.ZodType, title: string): string {
  return `${JSON.stringify({ title, ...z.toJSONSchema(schema, { io: "input", target: "draft-7" }) }, null, 2)}\n`;
}

if (import.meta.main) {
  for (const [name, json] of Object.entries(schemaFiles))
    writeFileSync(new URL(`../schemas/${name}`, import.meta.url), json);
}
