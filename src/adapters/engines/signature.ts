import { readFile } from "node:fs/promises";
import { createMessage, type Key, readKeys, readSignature, verify } from "openpgp";
import type { Release } from "../../core/model/root.ts";
import { makers } from "./makers.ts";

export async function keysIn(file: string | URL): Promise<Key[]> {
  return readKeys({ armoredKeys: await readFile(file, "utf8") });
}

export async function makersKeys(kind: Release["kind"]): Promise<Key[]> {
  const keys = await keysIn(new URL(`keys/${kind}.asc`, import.meta.url));
  return keys.filter((key) => key.getFingerprint().toUpperCase() === makers[kind].fingerprint);
}

export async function haveExpired(keys: readonly Key[]): Promise<boolean> {
  const ends = await Promise.all(keys.map((key) => key.getExpirationTime()));
  return ends.every((end) => end instanceof Date && end < new Date());
}

/** Throws unless one of the keys made this detached signature, which may be binary or armored. */
export async function checkSignature(content: Buffer, signed: Buffer, verificationKeys: Key[]): Promise<void> {
  const isArmored = signed.toString().startsWith("-----BEGIN");
  const signature = await (isArmored
    ? readSignature({ armoredSignature: signed.toString() })
    : readSignature({ binarySignature: signed }));
  // Extending a key, as HashiCorp did in 2026, dates it after the releases that it signed. It must then be valid today.
  const config = { allowInsecureVerificationWithReformattedKeys: true };
  const message = await createMessage({ binary: content });
  await verify({ message, signature, verificationKeys, expectSigned: true, config });
}
