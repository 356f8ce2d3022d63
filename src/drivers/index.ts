import type { Root } from "../core/model/root.ts";
import type { Driver } from "../ports/driver.ts";

/** Each is loaded by the first root that names it. */
export const drivers: Record<NonNullable<Root["driver"]>, () => Promise<Driver>> = {
  terragrunt: async () => (await import("./terragrunt/driver.ts")).terragrunt,
};
