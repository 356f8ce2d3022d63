import { z } from "zod";

export const strings = z.array(z.string());

export const textSchema = z.object({ markdown: z.string(), plain: z.string() });
