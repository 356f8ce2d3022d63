import { z } from "zod";
import type { Text } from "./text.ts";

/** In a file of its own, so that writing text loads no parser. */
export const textSchema: z.ZodType<Text> = z.object({ markdown: z.string(), plain: z.string() });

export const strings = z.array(z.string());
