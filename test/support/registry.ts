import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { certifierOf, createAuthority } from "../../src/adapters/proxy/authority.ts";
import { signRelease } from "./pgp.ts";
import { platform } from "./tools/sandbox.ts";

/** Opens the `private` namespace. It goes in the user agent, since no `TF_TOKEN_` variable can name a port. */
export const privateToken = "registry-token";

/** A provider registry on loopback, by tofu's protocol. Every provider is version 2.4.0 of this one archive, as is every module. */
export async function startRegistry(archive) {
  const authority = await createAuthority();
  const shasum = createHash("sha256").update(archive).digest("hex");
  const otherShasum = "d".repeat(64);
  const sums = `${shasum}  provider.zip\n${otherShasum}  darwin.zip\n`;
  const { key, signature } = signRelease(sums);
  const [os, arch] = platform.split("_");
  const state = { downloads: 0, requests: 0, cutsLeft: 0 };

  const server = createServer(await certifierOf(authority)("127.0.0.1"), (request, response) => {
    state.requests++;
    const json = (value) => response.setHeader("content-type", "application/json").end(JSON.stringify(value));
    const { url, headers } = request;
    if (url === "/.well-known/terraform.json")
      return json({ "providers.v1": "/providers/", "modules.v1": "/modules/" });
    if (url.startsWith("/modules/")) return response.writeHead(204, { "x-terraform-get": "/module.zip" }).end();
    if (url.startsWith("/providers/private/") && !headers["user-agent"].includes(privateToken))
      return response.writeHead(401).end();
    if (url.endsWith("/versions"))
      return json({ versions: [{ version: "2.4.0", protocols: ["5.0"], platforms: [{ os, arch }] }] });
    if (url.includes("/download/")) {
      const files = { download_url: "/archive", shasums_url: "/sums", shasums_signature_url: "/signature" };
      return json({
        protocols: ["5.0"],
        os,
        arch,
        filename: "provider.zip",
        shasum,
        ...files,
        signing_keys: { gpg_public_keys: [key] },
      });
    }
    if (url === "/sums") return response.end(sums);
    if (url === "/signature") return response.end(signature);

    state.downloads++;
    response.setHeader("content-length", archive.length);
    if (state.cutsLeft-- > 0) response.write(archive.subarray(0, 100_000), () => response.destroy());
    else response.end(archive);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return Object.assign(state, {
    host: `127.0.0.1:${server.address().port}`,
    caPem: authority.caPem,
    releaseHashes: [`zh:${shasum}`, `zh:${otherShasum}`],
    close() {
      server.close().closeAllConnections();
    },
  });
}
