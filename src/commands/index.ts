import { apply } from "./apply.ts";
import { applyPool } from "./apply-pool.ts";
import { cancel } from "./cancel.ts";
import type { CommandSpec } from "./command.ts";
import { help } from "./help.ts";
import { plan } from "./plan.ts";
import { status } from "./status.ts";
import { unlock } from "./unlock.ts";
import { verify } from "./verify.ts";
import { waive } from "./waive.ts";

/** In the order in which help lists them. */
export const commands: readonly CommandSpec[] = [plan, apply, applyPool, verify, cancel, waive, unlock, status, help];
