import { z } from "zod";
import type { VisibleLine } from "../markdown/page.ts";
import { visibleLines } from "../markdown/visible-lines.ts";
import { pullKey, pullRefSchema } from "../model/pull.ts";
import { md, type Text } from "../text/text.ts";
import { type LinkContext, type Reference, referencesIn } from "./references.ts";

export const linkSchema = z.object({ kind: z.enum(["depends-on", "companion"]), ref: pullRefSchema });
export type Link = z.infer<typeof linkSchema>;

/** What follows a keyword. After a label, such as `Depends-On:`, it has to name something; in a sentence it may not. */
type Claim = { kind: Link["kind"]; isLabel: boolean; text: string };

const maxLinks = 20;
const maxProblems = 5;

const keyword =
  /(?<![a-z\d`-])(depends[- ]?(?:up)?on|depends_on(?=:)|blocked[-_ ]by|companions?(?:[-_ ](?:prs?|pull requests?))?(?:\(s\))?)(?![a-z\d-])/gi;
/** What may stand before a keyword for this PR to be its subject. "No longer depends on" and "#4 depends on" are not. */
const subject = /(?:^|[.;,:!|(]|\band\b)[^\p{L}\p{N}]*(?:(?:this|it|the|pr|change|one|is|also|now|still|and)\s+)*$/iu;
/** Where a sentence ends or turns to another relation. */
const turn =
  /[.!?]\s+(?=\p{L}+\s)|\b(?:clos(?:es?|ed)|fix(?:es|ed)|resolve[sd]?|follow(?:s|[- ]?up)|see|related|refs?|supersedes|replaces|blocks|not|which|because|before|after)\b(?![-/#])/iu;
const nothing = /^\W*(?:(?:none|nothing|no|n\/?a|not (?:applicable|needed|required))(?![a-z\d/#-]).*)?$/i;

/** `repo` is the PR's own, for `#1`. `host` is GitHub's, as in the PR's URL. Links are sorted, each once. */
export function parseLinks(body: string, context: LinkContext): { links: Link[]; problems: Text[] } {
  if (!/depends|blocked|companion/i.test(body)) return { links: [], problems: [] };
  const lines = visibleLines(body, (label, url) =>
    label.match(keyword)?.[0] === label ? `${label}: ${url}` : ` ${url} `,
  );
  if (!lines) return { links: [], problems: unreadable(body) };

  const links = new Map<string, Link>();
  const unread = new Set<string>();
  for (const claim of claimsOf(lines, context)) {
    for (const { typed, ref } of named(claim, context)) {
      if (ref) links.set(`${claim.kind} ${pullKey(ref)}`, { kind: claim.kind, ref });
      else unread.add(typed.slice(0, 200));
    }
  }
  const forms = md`Write ${"owner/repo#1"}, ${"#1"} or its URL, or remove the line.`;
  const problems = [...unread]
    .slice(0, maxProblems)
    .map((typed) => md`The description links to ${typed}, which names no pull request on this GitHub. ${forms}`);
  if (links.size > maxLinks) problems.push(md`The description links more than ${maxLinks} pull requests. Remove some.`);
  const sorted = [...links].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, link]) => link);
  return { links: sorted.slice(0, maxLinks), problems };
}

/** A bot's long release notes must not block its PR, so only a description that may hold a link is refused. */
function unreadable(body: string): Text[] {
  const typedLines = body.split(/[\r\n]/).map((line) => line.replace(/^\s*\d+\)|<\/?\w+>|[*`]|\[x\]/gi, ""));
  if (!typedLines.some((line) => claimsOnLine(line).length > 0)) return [];
  return [md`The description is too long or too deeply nested to read its links. Shorten it.`];
}

function* claimsOf(lines: readonly VisibleLine[], context: LinkContext): Generator<Claim> {
  // A label whose references are still to come, on the lines or in the list below it.
  let open: { kind: Link["kind"]; listDepth: number } | undefined;
  for (const line of lines) {
    const text = line.text
      .replace(/~~[^~]*~~|^\[[ x]\]/gi, "")
      .replaceAll("*", "")
      .replace(/\s+/g, " ")
      .trim();
    // Bots fold other projects' release notes, whose sentences say nothing of this PR.
    const claims = line.quote === "quote" ? [] : claimsOnLine(text).filter((claim) => claim.isLabel || !line.isFolded);
    const last = claims.at(-1);
    if (last) {
      yield* claims;
      open = /^\W*$|(,|\band)$/.test(last.text) ? { kind: last.kind, listDepth: line.listDepth } : undefined;
    } else if (open && line.quote !== "quote" && continues(line, text, open.listDepth, context)) {
      // A template may put its checklist right under a label that was left empty.
      const isEntry = line.opensItem && line.listDepth === open.listDepth + 1 && !line.text.startsWith("[");
      yield { kind: open.kind, isLabel: isEntry || referencesIn(text, context).some(({ ref }) => ref), text };
    } else {
      open = undefined;
    }
  }
}

function continues(line: VisibleLine, text: string, labelDepth: number, context: LinkContext): boolean {
  if (line.listDepth > labelDepth) return true;
  return !line.opensItem && line.listDepth === labelDepth && startsWithReference(text, context);
}

function claimsOnLine(text: string): Claim[] {
  const matches = [...text.matchAll(keyword)];
  return matches.flatMap(({ 0: word, index }, position): Claim[] => {
    const before = text.slice(0, index);
    const after = text.slice(index + word.length, matches[position + 1]?.index);
    const colon = /^_*(?: ?\([^()#]*\))? ?[:|]_*/.exec(after)?.[0];
    const isInCode = before.split("`").length % 2 === 0;
    const followsReference = colon !== undefined && /\d\W*$/.test(before.slice(-10));
    if (isInCode || !(followsReference || subject.test(before.slice(-60)))) return [];
    const kind = /^c/i.test(word) ? "companion" : "depends-on";
    return [{ kind, isLabel: colon !== undefined, text: after.slice(colon?.length).trim() }];
  });
}

function named({ kind, isLabel, text }: Claim, context: LinkContext): Reference[] {
  if (nothing.test(text)) return [];
  const said = (part: string): Reference[] => referencesIn(part.replace(/^see /i, "").split(turn, 1)[0] ?? "", context);
  const outsideBrackets = said(text.replace(/\([^()]*\)/g, " "));
  const references = outsideBrackets.length > 0 ? outsideBrackets : said(text);
  if (isLabel) return references.length > 0 ? references : [{ typed: text, ref: undefined }];

  // "Companion" also starts sentences about other things, such as companion docs.
  if (kind === "companion" && !startsWithReference(text.replace(/^\W*?(to|of|for|is|are|in|[-–—]) /i, ""), context))
    return [];
  return references.filter(({ typed, ref }) => ref ?? /#\d|\/pull\/|merge_requests/.test(typed));
}

function startsWithReference(text: string, context: LinkContext): boolean {
  return referencesIn(text.trim().split(" ", 1)[0] ?? "", context).length > 0;
}
