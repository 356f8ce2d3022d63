import { isUnder } from "../../../core/plan/attributes.ts";
import { type Change, writes } from "../../../core/plan/plan.ts";
import { at, entriesAt, isEmpty, type Json, listAt, numberAt, textAt } from "../../../core/plan/value.ts";
import { listed, type SummaryPart } from "../../../core/summary/family.ts";
import { type Finding, finding } from "../../../core/summary/finding.ts";
import { changePhrases } from "../../../core/summary/phrases.ts";
import type { Section } from "../../../core/summary/schema.ts";
import { clip } from "../../../core/text/clip.ts";
import { counted, empty, join, md, series, type Text } from "../../../core/text/text.ts";
import type { GoogleView } from "./view.ts";

type Rule = { text: Text; deletes: boolean };

const maxRules = 10;
/** More buckets make one list, which folds and leaves room for the sections after it. */
const maxSections = 4;

export function buckets(view: GoogleView): SummaryPart {
  const changes = view.plan.changes.filter(
    (change) => change.type === "google_storage_bucket" && writes(change) && change.action !== "delete",
  );
  const sections = changes.filter(({ action }) => action !== "replace").map((change) => section(view, change));
  return {
    sections: sections.length > maxSections ? listed("Buckets", sections.map(asLine)) : sections,
    findings: changes.flatMap((change) => risks(view, change)),
    covers: changes,
  };
}

function section(view: GoogleView, change: Change): Section {
  const bucket = view.masked(change, "after");
  const name = nameOf(view, change);
  const { added, removed } = ruleChanges(view, change);
  if (change.action === "create") {
    const place = [textAt(bucket, "location"), textAt(bucket, "storage_class")].flatMap((word) =>
      word ? clip(word) : [],
    );
    const title = md`**New bucket ${name}**${place.length > 0 ? md` (${join(place, ", ")})` : empty}`;
    return {
      title,
      items: [settings(bucket), ...added.map(({ text }) => text)].filter(({ markdown }) => markdown !== ""),
    };
  }
  const rules = [...removed.map(({ text }) => md`no longer ${text}`), ...added.map(({ text }) => md`now ${text}`)];
  const others = view
    .attributes(change)
    .filter((attribute) => rules.length === 0 || !isUnder(attribute, "lifecycle_rule"));
  return {
    title: md`**Bucket ${name} changes**`,
    items: others.length > 0 || rules.length === 0 ? [...rules, changePhrases(others)] : rules,
  };
}

function asLine({ title, items }: Section): Text {
  const rest = items.length > maxRules ? [md`${items.length - maxRules} more`] : [];
  return join([title, join([...items.slice(0, maxRules), ...rest], "; ")], ": ");
}

function settings(bucket: Json): Text {
  const retention = Number(at(bucket, "retention_policy", 0, "retention_period"));
  const key = textAt(bucket, "encryption", 0, "default_kms_key_name");
  const facts: [isTrue: boolean, Text][] = [
    [at(bucket, "uniform_bucket_level_access") === true, md`uniform access`],
    [at(bucket, "uniform_bucket_level_access") === false, md`access by object ACLs too`],
    [at(bucket, "public_access_prevention") === "enforced", md`public access prevented`],
    [at(bucket, "versioning", 0, "enabled") === true, md`versioned`],
    [retention > 0, md`objects are kept at least ${counted(Number((retention / 86_400).toFixed(2)), "day")}`],
    [key !== undefined, md`encrypted with ${clip(key ?? "")}`],
    [at(bucket, "force_destroy") === true, md`can be destroyed with its objects (${"force_destroy"})`],
  ];
  return join(
    facts.filter(([isTrue]) => isTrue).map(([, text]) => text),
    ", ",
  );
}

function ruleChanges(view: GoogleView, change: Change): { added: Rule[]; removed: Rule[] } {
  const [before = [], after = []] = (["before", "after"] as const).map((side) =>
    listAt(view.masked(change, side), "lifecycle_rule").map((rule) => ({
      text: ruleText(rule),
      deletes: textAt(rule, "action", 0, "type") === "Delete",
    })),
  );
  const onlyIn = (rules: Rule[], others: Rule[]): Rule[] => {
    const known = new Set(others.map(({ text }) => text.plain));
    return rules.filter(({ text }) => !known.has(text.plain));
  };
  return { added: onlyIn(after, before), removed: onlyIn(before, after) };
}

function ruleText(rule: Json): Text {
  const action = textAt(rule, "action", 0, "type") ?? "";
  const storageClass = clip(textAt(rule, "action", 0, "storage_class") ?? "");
  const verb =
    action === "Delete"
      ? md`deletes objects`
      : action === "SetStorageClass"
        ? md`moves objects to ${storageClass}`
        : md`does ${clip(action)}`;
  const condition = at(rule, "condition", 0);
  const age = numberAt(condition, "age") || (at(condition, "send_age_if_zero") === true ? 0 : undefined);
  const filters = entriesAt(condition)
    .filter(
      ([name, value]) => name !== "age" && !name.startsWith("send_") && value && value !== "ANY" && !isEmpty(value),
    )
    .map(([name, value]) => clip(`${name} = ${JSON.stringify(value)}`, 120));
  const where = filters.length > 0 ? md` where ${series(filters, { max: maxRules })}` : empty;
  return md`${verb}${age === undefined ? empty : md` after ${counted(age, "day")}`}${where}`;
}

function risks(view: GoogleView, change: Change): Finding[] {
  const [address, name] = [view.address(change), nameOf(view, change)];
  const isLocked = (bucket: Json): boolean => at(bucket, "retention_policy", 0, "is_locked") === true;
  const expiries = change.action === "update" ? ruleChanges(view, change).added.filter(({ deletes }) => deletes) : [];
  return [
    ...(isLocked(change.after) && !isLocked(change.before)
      ? [
          finding(
            "retention-locked",
            address,
            md`**Locks the retention policy** of bucket ${name}. Nobody can ever shorten or remove it.`,
          ),
        ]
      : []),
    ...expiries.map(({ text }) =>
      finding("objects-expire", address, md`Bucket ${name} now ${text}, **including those that it already holds**.`),
    ),
  ];
}

function nameOf(view: GoogleView, change: Change): string {
  return clip(textAt(view.masked(change, "after"), "name") ?? view.address(change));
}
