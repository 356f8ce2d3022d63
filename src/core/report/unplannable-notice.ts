import type { RepoConfig } from "../config/repo-config.ts";
import { unplannable } from "../gates/unplannable.ts";
import type { PullRecord } from "../record/record.ts";
import { paragraphs } from "../text/blocks.ts";
import { digestOf } from "../text/digest.ts";
import { md, type Text } from "../text/text.ts";
import { verdictList } from "./footer.ts";
import type { Notice } from "./notices.ts";

/** Said once for each set of places, unless a plan comment lists them among its gates. */
export function unplannableNotices(record: PullRecord, config: RepoConfig): Notice[] {
  const text = unplannableText(record, config);
  if (!text || record.comment || record.state !== "open" || !record.isManaged || record.problems.length > 0) return [];
  return [{ key: unplannableKey(record) ?? "", text }];
}

export function unplannableKey({ roots }: PullRecord): string | undefined {
  const places = roots.flatMap(({ root, unplannable: cause }) => (cause ? [`${cause} ${root.name}`] : []));
  return places.length > 0 ? `unplannable-${digestOf(places.sort().join("\n"))}` : undefined;
}

export function unplannableText({ roots }: PullRecord, config: RepoConfig): Text | undefined {
  const blockers = unplannable({ roots, config });
  if (blockers.length === 0) return undefined;
  return paragraphs([
    md`### This PR changes infrastructure that leadline cannot plan`,
    verdictList(blockers),
    md`${"leadline/apply"} stays pending until that is settled.`,
  ]);
}
