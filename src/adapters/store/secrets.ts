import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import type { PullRef } from "../../core/model/pull.ts";
import { addedColumnsOf, columnsOf, type PullColumns } from "./repos.ts";
import type { Db } from "./schema.ts";

/** Where a secret belongs. It is sealed to that place, so a row that is moved does not open. */
export type SecretPlace = { ref: PullRef; name: string };

const nonceBytes = 12;
const tagBytes = 16;

export async function putSecret(tx: Db, key: Uint8Array, { ref, name }: SecretPlace, clear: Uint8Array): Promise<void> {
  const place = { ...(await addedColumnsOf(tx, ref)), name };
  const nonce = randomBytes(nonceBytes);
  const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(label(place));
  const sealed = Buffer.concat([nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
  await tx
    .insertInto("secrets")
    .values({ ...place, sealed })
    .onConflict((conflict) => conflict.columns(["repo_id", "pull", "name"]).doUpdateSet({ sealed }))
    .execute();
}

export async function readSecret(db: Db, key: Uint8Array, { ref, name }: SecretPlace): Promise<Buffer | undefined> {
  const place = { ...(await columnsOf(db, ref)), name };
  const row = await db
    .selectFrom("secrets")
    .select("sealed")
    .where((where) => where.and(place))
    .executeTakeFirst();
  if (!row) return undefined;
  const decipher = createDecipheriv("aes-256-gcm", key, row.sealed.subarray(0, nonceBytes))
    .setAAD(label(place))
    .setAuthTag(row.sealed.subarray(-tagBytes));
  return Buffer.concat([decipher.update(row.sealed.subarray(nonceBytes, -tagBytes)), decipher.final()]);
}

export async function dropSecret(tx: Db, { ref, name }: SecretPlace): Promise<void> {
  const place = { ...(await columnsOf(tx, ref)), name };
  await tx
    .deleteFrom("secrets")
    .where((where) => where.and(place))
    .execute();
}

function label({ repo_id, pull, name }: PullColumns & { name: string }): Buffer {
  return Buffer.from(`${repo_id}#${pull} ${name}`);
}
