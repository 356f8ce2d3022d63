import { z } from "zod";
import { textSchema } from "../text/schema.ts";
import type { Text } from "../text/text.ts";

/** Dangers and warnings open the comment. A note is told by its section, and listed for policies to match. */
const severitySchema = z.enum(["danger", "warning", "note"]);

/** Policies match on these ids, so they never change. This is their order of harm. An occurrence may differ in severity. */
export const severities = {
  "data-destroyed": "danger",
  "access-lockout": "danger",
  "own-access-lost": "danger",
  "public-access": "danger",
  "owner-removed": "danger",
  "backend-changed": "danger",
  "webhook-blocks-nodes": "danger",
  "endpoint-removed": "danger",
  "retention-locked": "danger",
  "workloads-stranded": "danger",
  "mock-outputs": "warning",
  "open-to-internet": "warning",
  "admin-granted": "warning",
  "audit-reduced": "warning",
  destroyed: "warning",
  replaced: "warning",
  "likely-rename": "warning",
  "check-failed": "warning",
  "access-dropped": "warning",
  "access-contested": "warning",
  "access-overwritten": "warning",
  "access-unknown": "warning",
  "drift-reverted": "warning",
  "basic-role": "warning",
  "owner-invitation": "warning",
  "nodes-recreated": "warning",
  "pods-evicted": "warning",
  "workloads-crowded": "warning",
  "drain-blocked": "warning",
  "companion-unschedulable": "warning",
  "quota-exceeded": "warning",
  "quota-contended": "warning",
  "protection-removed": "warning",
  "objects-expire": "warning",
  "failure-policy-changed": "warning",
  provisioner: "warning",
  "external-program": "warning",
  "action-invoked": "warning",
  "provider-major": "warning",
  "plan-partial": "warning",
  "engine-warning": "warning",
  "provider-changed": "note",
  "module-changed": "note",
  "quota-unknown": "note",
  forgotten: "note",
} as const satisfies Record<string, z.output<typeof severitySchema>>;

export type FindingId = keyof typeof severities;

export type Finding = z.output<typeof findingSchema>;

export type Line = z.output<typeof lineSchema>;

/** `full` is set where `short` counts names that it has no room for. */
const lineSchema = z.object({ short: textSchema, full: textSchema.optional() });

export const findingSchema = z.object({
  id: z.enum(Object.keys(severities) as FindingId[]),
  severity: severitySchema,
  /** Masked. It is empty where no resource is concerned. */
  address: z.string(),
  message: textSchema,
  /** Where it occurs, if its message leaves that out so that all occurrences can be told as one. May be empty. */
  place: z.string().optional(),
  /** This occurrence, as a line under the message that all of them share. */
  detail: textSchema.optional(),
  /** What is shown in the place of its message. Of findings that share a line, the first holds it. */
  lines: z.array(lineSchema).optional(),
  /** True, and so listed for policies, but harmless or told better by something else. */
  isQuiet: z.boolean().optional(),
  /** A block of HCL to paste, masked. Findings may share one. */
  fix: z.string().optional(),
});

export function finding(id: FindingId, address: string, message: Text): Finding {
  return { ...occurrence(id, address), message };
}

export function occurrence(
  id: FindingId,
  address: string,
  severity: Finding["severity"] = severities[id],
): Pick<Finding, "id" | "severity" | "address"> {
  return { id, severity, address };
}

export function isDestruction({ id }: Pick<Finding, "id">): boolean {
  return id === "data-destroyed" || id === "destroyed" || id === "replaced";
}

export function mostDangerousFirst<Found extends Pick<Finding, "id" | "severity">>(
  findings: readonly Found[],
): Found[] {
  const byKind = Map.groupBy(findings, ({ id, severity }) => `${severity} ${id}`);
  return severitySchema.options.flatMap((severity) =>
    Object.keys(severities).flatMap((id) => byKind.get(`${severity} ${id}`) ?? []),
  );
}
