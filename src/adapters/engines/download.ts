import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { chmod } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { fromBufferPromise } from "yauzl";
import type { EngineMirror } from "../../core/config/operator.ts";
import type { Release } from "../../core/model/root.ts";
import { md, own, prose, type Text } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";
import { makers } from "./makers.ts";
import { checkSignature, haveExpired, keysIn, makersKeys } from "./signature.ts";

const maxMb = { sums: 1, archive: 128, program: 512 };
const maxMinutes = 5;

/** Writes the release's program to `path`. Nothing is unpacked before the signed sums have vouched for it. */
export async function downloadRelease(
  { kind, version }: Release,
  path: string,
  { mirror, signal }: { mirror?: EngineMirror; signal: AbortSignal },
): Promise<void> {
  const files = makers[kind].files(version, process.arch === "x64" ? "amd64" : process.arch);
  const base = `${(mirror?.url ?? makers[kind].url).replace(/\/+$/, "")}/${files.folder}`;
  // A comment may be public, and a mirror's address is the operator's own affair.
  const source = mirror ? md`the operator's mirror` : md`${new URL(base).host}`;
  const refusal = (why: Text, next: Text): UserError =>
    new UserError(md`${own(kind)} ${version} was not downloaded from ${source}: ${why}.`, { next });
  const distrust = (why: Text): UserError =>
    refusal(why, md`Nothing of it was run. Ask the operator to check that source and its key.`);

  const deadline = AbortSignal.any([signal, AbortSignal.timeout(maxMinutes * 60_000)]);
  async function get(name: string, limitMb: number): Promise<Buffer> {
    const content = await fetchUpTo(`${base}/${name}`, limitMb, deadline).catch((error: unknown) => {
      const why =
        deadline.aborted && !signal.aborted ? md`it took more than ${maxMinutes} minutes` : prose(causeOf(error));
      throw refusal(why, md`Comment ${"/plan"} to try again.`);
    });
    if (content) return content;
    const signed = kind === "terragrunt" ? md`, which Terragrunt's have from 0.98.0 on` : md``;
    throw refusal(md`it has no ${name}`, md`Pin a ${own(kind)} release with signed sums${signed}.`);
  }

  const [sums, signature] = [await get(files.sums, maxMb.sums), await get(files.signature, maxMb.sums)];
  const keys = await (mirror?.key ? keysIn(mirror.key) : makersKeys(kind));
  await checkSignature(sums, signature, keys).catch(async (error: unknown) => {
    if (await haveExpired(keys)) {
      const next = md`Ask the operator to upgrade leadline, or to name a renewed ${"key"} under ${"engine_mirrors"}.`;
      throw refusal(md`the key that signs its sums has expired`, next);
    }
    throw distrust(md`the signature of its sums does not hold (${prose(messageOf(error).slice(0, 200))})`);
  });
  const lines = sums.toString().split("\n");
  const [sum] = lines.map((line) => line.trim().split(/ [ *]?/)).find(([, name]) => name === files.archive) ?? [];
  if (!sum) throw distrust(md`its signed sums do not list ${files.archive}`);

  const archive = await get(files.archive, maxMb.archive);
  if (createHash("sha256").update(archive).digest("hex") !== sum) {
    throw distrust(md`${files.archive} does not match its signed sum`);
  }
  await unpack(archive, files.program, path).catch((error: unknown) => {
    throw refusal(md`${files.archive} cannot be unpacked (${prose(causeOf(error))})`, md`Tell the operator.`);
  });
}

/** Undefined if there is no such file. */
async function fetchUpTo(url: string, limitMb: number, signal: AbortSignal): Promise<Buffer | undefined> {
  const { ok, status, body } = await fetch(url, { signal });
  if (!ok) await body?.cancel();
  if (status === 404) return undefined;
  if (!ok || !body) throw new Error(`it answered ${status}`);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > limitMb * 2 ** 20) throw new Error(`a file is larger than ${limitMb} MiB, the limit`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** yauzl holds each entry to the size that it declares. */
async function unpack(archive: Buffer, program: string, path: string): Promise<void> {
  const zip = await fromBufferPromise(archive);
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName !== program) continue;
    if (entry.uncompressedSize > maxMb.program * 2 ** 20) throw new Error(`it is larger than ${maxMb.program} MiB`);
    await pipeline(await zip.openReadStreamPromise(entry), createWriteStream(path, { flush: true }));
    // The sandbox may run as another user.
    return chmod(path, 0o555);
  }
  throw new Error(`it holds no ${program}`);
}

/** The system's code alone, where there is one, since its message names an address or a path of the server's. */
function causeOf(error: unknown): string {
  if (error instanceof Error && error.cause) return causeOf(error.cause);
  const code = error instanceof Error && "syscall" in error && "code" in error ? error.code : undefined;
  return typeof code === "string" ? `it failed with ${code}` : messageOf(error).slice(0, 200);
}
