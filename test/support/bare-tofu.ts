import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { findProgram } from "../../src/adapters/tools/programs.ts";
import { googleMirror } from "./tools/programs.ts";

const endpoints = {
  CONTAINER: "container.googleapis.com/v1",
  COMPUTE: "compute.googleapis.com/compute/v1",
  RESOURCE_MANAGER: "cloudresourcemanager.googleapis.com/v1",
  IAM_BETA: "iam.googleapis.com/v1",
  STORAGE: "storage.googleapis.com/storage/v1",
};

/** tofu as on a laptop with the Google provider at hand: no sandbox, and plain HTTP straight to the stand-in. */
export async function openBareTofu(googleUrl, folder, mirror = googleMirror) {
  const program = await findProgram("tofu");
  const home = mkdtempSync(join(folder, "bare-"));
  const cliConfig = `provider_installation {\n  filesystem_mirror {\n    path = "${mirror}"\n  }\n}\n`;
  writeFileSync(join(home, ".tofurc"), cliConfig);

  // The provider asks who its token belongs to at an address that cannot be set, and retries unless it is refused.
  const refuser = createServer().on("connect", (_, socket) => socket.end("HTTP/1.1 403 Forbidden\r\n\r\n"));
  await once(refuser.listen(0, "127.0.0.1").unref(), "listening");

  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: home,
    GOOGLE_OAUTH_ACCESS_TOKEN: "bare-token",
    GCE_METADATA_HOST: new URL(googleUrl).host,
    HTTPS_PROXY: `http://127.0.0.1:${refuser.address().port}`,
    ...Object.fromEntries(
      Object.entries(endpoints).map(([name, path]) => [`GOOGLE_${name}_CUSTOM_ENDPOINT`, `${googleUrl}/${path}/`]),
    ),
  };
  return {
    program,
    env,
    /** Gives what it printed, and throws if it failed. */
    run: async (cwd, ...args) => (await execa(program, args, { cwd, env, extendEnv: false, stdin: "ignore" })).stdout,
    /** The same for Terragrunt, which calls this tofu. */
    terragrunt: async (cwd, ...args) => {
      const options = { cwd, env: { ...env, TG_TF_PATH: program, TG_NON_INTERACTIVE: "true" }, extendEnv: false };
      return (await execa(await findProgram("terragrunt"), args, { ...options, stdin: "ignore" })).stdout;
    },
    close: () => void refuser.close(),
  };
}
