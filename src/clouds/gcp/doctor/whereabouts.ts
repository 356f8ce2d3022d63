import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "../../../core/config/environment.ts";

const metadataTimeoutMs = 2000;

/** Whether Google's default credentials can be loaded without trying a metadata server that nothing points to. */
export function hasGoogleCredentials(env: Environment): boolean {
  if (env.GOOGLE_OAUTH_ACCESS_TOKEN) return true;
  // Google's library reads this process's own variables.
  const { GOOGLE_APPLICATION_CREDENTIALS, CLOUDSDK_CONFIG, HOME } = process.env;
  if (GOOGLE_APPLICATION_CREDENTIALS || metadataHost(process.env)) return true;
  const gcloud = CLOUDSDK_CONFIG || (HOME && join(HOME, ".config", "gcloud"));
  return gcloud ? existsSync(join(gcloud, "application_default_credentials.json")) : false;
}

/** The name of the GKE cluster that this process runs in. */
export async function ownCluster(env: Environment): Promise<string | undefined> {
  const host = metadataHost(env);
  if (!host) return undefined;
  try {
    const response = await fetch(`http://${host}/computeMetadata/v1/instance/attributes/cluster-name`, {
      headers: { "metadata-flavor": "Google" },
      redirect: "manual",
      signal: AbortSignal.timeout(metadataTimeoutMs),
    });
    return response.ok && response.headers.get("metadata-flavor") === "Google" ? await response.text() : undefined;
  } catch {
    return undefined;
  }
}

function metadataHost(env: Environment): string | undefined {
  const named = (env.GCE_METADATA_IP || env.GCE_METADATA_HOST)?.replace(/^http:\/\//, "");
  return named || (env.KUBERNETES_SERVICE_HOST ? "metadata.google.internal" : undefined);
}
