import { createHash } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { signRelease } from "./pgp.ts";
import { zipFolder } from "./zip.ts";

export const arch = process.arch === "x64" ? "amd64" : process.arch;

/** The paths of a release's sums, signature and archive, as its maker's install script or library has them. */
const layouts = {
  tofu: (v) => ["SHA256SUMS", "SHA256SUMS.gpgsig", `linux_${arch}.zip`].map((end) => `/v${v}/tofu_${v}_${end}`),
  terraform: (v) =>
    ["SHA256SUMS", "SHA256SUMS.72D7468F.sig", `linux_${arch}.zip`].map((end) => `/${v}/terraform_${v}_${end}`),
  terragrunt: (v) => ["SHA256SUMS", "SHA256SUMS.gpgsig", `terragrunt_linux_${arch}.zip`].map((end) => `/v${v}/${end}`),
};

/** Making a key is slow. */
const signatures = {};

/**
 * A mirror on loopback with one release, whose archive holds the files of `folder`. Its key is written to `key`.
 * In `files`, a function answers for itself.
 */
export async function startEngineMirror({ kind, version }, folder, key, certificate?) {
  const [sums, signature, archive] = layouts[kind](version);
  const zip = zipFolder(folder);
  const sum = createHash("sha256").update(zip).digest("hex");
  const listing = `${"0".repeat(64)}  ${kind}_windows.zip\n${sum}  ${archive.split("/").at(-1)}\n`;
  const signed = (signatures[listing] ??= signRelease(listing));
  writeFileSync(key, signed.key.ascii_armor);

  const files = { [sums]: listing, [signature]: signed.signature, [archive]: zip };
  const asked = [];
  const answer = ({ url }, response) => {
    asked.push(url);
    if (typeof files[url] === "function") files[url](response);
    else response.writeHead(files[url] ? 200 : 404).end(files[url]);
  };
  const server = certificate ? https.createServer(certificate, answer) : http.createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `${certificate ? "https://localhost" : "http://127.0.0.1"}:${server.address().port}/`;
  return {
    config: { engine_downloads: true, engine_mirrors: { [kind]: { url, key } } },
    paths: { sums, signature, archive },
    files,
    asked,
    close: () => server.close().closeAllConnections(),
  };
}
