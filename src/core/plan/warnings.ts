import { clip } from "../text/clip.ts";
import type { Diagnostic } from "../model/outcome.ts";
import { empty, join, md, prose, series, type Text } from "../text/text.ts";
import { type Mask, maskAddress } from "./mask.ts";
import { configAddress, type FailedCheck } from "./plan.ts";

/** One occurrence, masked. Those that differ only in where they are have the same `message`. */
export type Warning = { id: "check-failed" | "engine-warning"; address: string; message: Text; place: string };

/** A plan's JSON names each failed check. An apply tells of them only among its warnings, under this title. */
const checkTitle = "Check block assertion failed";
/** tofu's words for a message that it will not show, which the JSON leaves out. */
const withheld = "This check failed, but has an invalid error message";
/** Advice on flags that nobody can pass here. */
const silencing = /\n\nTo silence these warnings.*/s;

const maxMessageLength = 400;
const maxNameLength = 200;
const maxPlaces = 3;

/** Failed checks first, and then in an order that is the same for every plan. */
export function warningsOf(checks: readonly FailedCheck[], diagnostics: readonly Diagnostic[], mask: Mask): Warning[] {
  const shown = (text: string, maxLength = maxMessageLength): string => clip(mask(text).trim(), maxLength);
  const failed = checks.map(({ address, message }) => ({ address, message: shown(message) }));
  const messages = new Set(failed.map(({ message }) => message));
  const allMessages = [...messages].join("\n");
  const isTold = ({ summary, detail }: Diagnostic): boolean => {
    if (summary === checkTitle) return messages.has(detail.startsWith(withheld) ? "" : shown(detail));
    // The error of a check's own data source is that check's message.
    return allMessages.includes(shown(detail ? `${summary}: ${detail}` : summary));
  };

  const ofChecks = failed.map(({ address, message }): Warning => {
    const [instance, block] = [clip(maskAddress(address, mask), maxNameLength), configAddress(address)];
    return {
      id: "check-failed",
      address: maskAddress(address, mask),
      message: said(md`${clip(block, maxNameLength)} fails`, message),
      place: address === block ? "" : instance,
    };
  });
  const ofDiagnostics = diagnostics
    .filter((diagnostic) => !isTold(diagnostic))
    .map(({ summary, detail, address = "", file, line }): Warning => {
      const isCheck = summary === checkTitle;
      const source = file === undefined ? "" : [mask(file), ...(line === undefined ? [] : [line])].join(":");
      const title = isCheck ? md`A check fails` : md`tofu warns: ${prose(shown(summary, maxNameLength))}`;
      return {
        id: isCheck ? "check-failed" : "engine-warning",
        address: maskAddress(address, mask),
        message: said(title, shown(detail.replace(silencing, ""))),
        place: clip(maskAddress(address, mask) || source, maxNameLength),
      };
    });
  const keyOf = ({ id, message }: Warning): string => `${id} ${message.plain}`;
  return [...ofChecks, ...ofDiagnostics].sort((a, b) => keyOf(a).localeCompare(keyOf(b), "en"));
}

/** Says each message once, with how often and where it occurs. What has no `place` is left as it is. */
export function grouped<Item extends { message: Text; place?: string }>(items: readonly Item[]): Item[] {
  const groups = Map.groupBy(items, (item) => (item.place === undefined ? item : item.message.markdown));
  return [...groups.values()].flatMap((group) =>
    group.slice(0, 1).map((first) => ({ ...first, message: placed(first.message, group) })),
  );
}

/** The message with the count and the places of these occurrences. */
export function placed(message: Text, occurrences: readonly { place?: string }[]): Text {
  const places = [...new Set(occurrences.flatMap(({ place }) => place || []))];
  const count = occurrences.length > 1 ? md`${occurrences.length} times` : empty;
  const where = join([count, places.length > 0 ? md`in ${series(places, { max: maxPlaces })}` : empty], ", ");
  return where.markdown === "" ? message : md`${message} (${where})`;
}

function said(title: Text, words: string): Text {
  return join([md`**${title}.**`, prose(words)], " ");
}
