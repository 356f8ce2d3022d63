import { posix } from "node:path";
import { providerName, type SandboxGrant } from "../../../core/egress/grant.ts";
import { gcpBindingFor, type Scope, scopeOf } from "../binding.ts";

/** Where a `gcs` backend keeps its workspaces. */
export type StateFolder = { bucket: string; prefix: string };

export type GoogleGrant = {
  /** Absent for the server's own identity. */
  serviceAccount?: string;
  scope: Scope;
  /** A root without a Google provider needs only what a backend, a remote state or a module download calls. */
  isStorageOnly: boolean;
  exposeToken: boolean;
};

/** Undefined where the root has no binding, or this phase no use for one. */
export function googleGrant({ bound, phase, providers, backends }: SandboxGrant): GoogleGrant | undefined {
  const usesGoogle = providers.some((source) => /^(hashicorp|opentofu)\/google(-beta)?$/.test(providerName(source)));
  // A module may come from a bucket, which shows only once init has read the modules that call it.
  const mayUseStorage = phase === "init" || (backends?.includes("gcs") ?? true);
  const binding = bound && (usesGoogle || mayUseStorage) ? gcpBindingFor(bound.operator, bound.grantee) : undefined;
  const runsProvider = usesGoogle && phase !== "init";
  return (
    binding && {
      serviceAccount: phase === "apply" ? binding.apply_as : binding.plan_as,
      scope: scopeOf(binding),
      isStorageOnly: !runsProvider,
      exposeToken: binding.expose_token && runsProvider,
    }
  );
}

export function stateFolder({ backend }: SandboxGrant): StateFolder | undefined {
  if (backend?.type !== "gcs") return undefined;
  const [bucket = "", prefix = ""] = [backend.config.bucket, backend.config.prefix].map((value) =>
    typeof value === "string" ? value : "",
  );
  return { bucket, prefix: posix.join("/", prefix, ".").slice(1) };
}
