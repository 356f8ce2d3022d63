import { join } from "node:path";
import which from "which";
import { md, own } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { type CondaPackage, condaPrefix, isInstalled } from "./conda.ts";

export const pinnedPrograms = {
  tofu: { name: "opentofu", version: "1.11.5" },
  bwrap: { name: "bubblewrap", version: "0.11.1" },
  conftest: { name: "conftest", version: "0.68.0" },
  tflint: { name: "tflint", version: "0.62.1" },
  // Its package would bring Terraform along.
  terragrunt: { name: "terragrunt", version: "1.0.6", isAlone: true },
} satisfies Record<string, CondaPackage>;

export function findProgram(program: keyof typeof pinnedPrograms): Promise<string> {
  return findPinned(program, pinnedPrograms[program]);
}

/** What `findProgram` would come to, without installing anything. */
export async function whereIs(program: keyof typeof pinnedPrograms): Promise<"installed" | "on-demand" | undefined> {
  if (isInstalled(pinnedPrograms[program])) return "installed";
  if (await which("micromamba", { nothrow: true })) return "on-demand";
  return (await which(program, { nothrow: true })) ? "installed" : undefined;
}

/** The pinned build where micromamba can bring it, or else the one on PATH. */
export async function findPinned(program: string, pinned: CondaPackage): Promise<string> {
  const prefix = await condaPrefix(pinned);
  const path = prefix ? join(prefix, "bin", program) : await which(program, { nothrow: true });
  if (path) return path;
  throw new UserError(md`${program} was not found.`, {
    next: md`Install micromamba, which lets leadline bring its own tools, or put ${own(pinned.name)} on PATH.`,
  });
}
