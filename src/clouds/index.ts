import type { Cloud } from "../ports/cloud.ts";

export const clouds: readonly Cloud[] = [];
