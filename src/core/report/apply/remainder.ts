import { clip } from "../../text/clip.ts";
import type { RootRecord } from "../../record/record.ts";
import { md, series, type Text } from "../../text/text.ts";

/** What a partly applied root's plan still changes. A fingerprint's addresses are masked. */
export function remainder({ plan }: RootRecord): Text {
  const changes = plan?.fingerprint.changes.filter(({ action }) => action !== "read") ?? [];
  const addresses = [...new Set(changes.map(({ address }) => clip(address)))];
  return addresses.length > 0 ? md`Left: ${series(addresses, { max: 5 })}` : md`Only outputs are left`;
}
