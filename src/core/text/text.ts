/** Words for a person, as Markdown for a comment and plain for a terminal. It survives JSON. */
export type Text = { readonly markdown: string; readonly plain: string };

export const empty: Text = { markdown: "", plain: "" };

/**
 * The template is trusted Markdown. A string put into it is not: it becomes inline code, where it
 * can mention nobody, link to nothing and start no line.
 */
export function md(template: TemplateStringsArray, ...values: readonly (Text | string | number)[]): Text {
  const parts: Text[] = [];
  for (const [index, part] of template.entries()) {
    const value = values[index];
    parts.push(own(part));
    if (value !== undefined) parts.push(asText(value));
  }
  return join(parts);
}

/** Markdown that leadline wrote itself. Never pass it anything from a user, a plan or an API. */
export function own(markdown: string): Text {
  return { markdown, plain: markdown.replaceAll("**", "") };
}

export function code(value: string): Text {
  const shown = visible(value) || '""';
  const ticks = "`".repeat(longestTickRun(shown) + 1);
  const pad = /^[` ]|[` ]$/.test(shown) && shown.trim() !== "" ? " " : "";
  return { markdown: `${ticks}${pad}${shown}${pad}${ticks}`, plain: `\`${shown}\`` };
}

/** An untrusted sentence, such as an API's error message, shown as prose on one line. */
export function prose(value: string): Text {
  const line = visible(value.replace(/\s+/g, " ").trim());
  // A word that is more than letters and harmless punctuation could be a mention, link or markup.
  const words = line.split(" ").map((whole, index) => {
    // APIs put ", REASON" after a message's own full stop.
    const word = whole.replace(/\.,$|^[.,:;?]$/, "");
    const isPlain = /^["'(]?[\p{L}\p{N}]+(?:['-]\p{L}+)*["')]?[.,:;?]?$/u.test(word) && !/^[0-9a-f]{7,}/.test(word);
    const couldStartList = index === 0 && /^\d+[.)]/.test(whole);
    return (word === "" || (isPlain && !couldStartList) ? word : code(word).markdown) + whole.slice(word.length);
  });
  return { markdown: words.join(" "), plain: line };
}

export function join(parts: readonly (Text | string)[], separator = ""): Text {
  let markdown = "";
  let plain = "";
  let last: Text | undefined;
  for (const part of parts) {
    const text = asText(part);
    if (text.markdown === "") continue;
    const gap = last ? separator : "";
    markdown += (gap || (last && touches(last, text) ? " " : "")) + text.markdown;
    plain += gap + text.plain;
    last = text;
  }
  return { markdown, plain };
}

/** "a, b and c". Past `max` items, the rest are counted. */
export function series(items: readonly (Text | string)[], { word = "and", max = Infinity } = {}): Text {
  const shown = items.length > max ? [...items.slice(0, max), md`${items.length - max} more`] : items;
  const last = shown.at(-1);
  if (last === undefined) return empty;
  return shown.length === 1 ? asText(last) : md`${join(shown.slice(0, -1), ", ")} ${own(word)} ${last}`;
}

export function counted(count: number, singular: string, plural = `${singular}s`): Text {
  return md`${count} ${own(count === 1 ? singular : plural)}`;
}

export function link(label: Text, url: string): Text {
  const target = encodeURI(url)
    .replace(/%25(?=[0-9a-f]{2})/gi, "%")
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
  return { markdown: `[${label.markdown}](${target})`, plain: `${label.plain} (${target})` };
}

/** Spells out control and direction characters, and defuses what could pass for a comment's marker. */
export function visible(value: string): string {
  return value
    .toWellFormed()
    .replace(/[\p{Cc}\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/gu, spellOut)
    .replaceAll("<!--", "<\\u0021--");
}

export function longestTickRun(value: string): number {
  return (value.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** Two code spans that touch would merge their backticks and let their contents out. */
function touches(left: Text, right: Text): boolean {
  return right.markdown.startsWith("`") && (left.markdown.endsWith("`") || left.markdown.endsWith("\\"));
}

function spellOut(character: string): string {
  const named: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
  return named[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function asText(value: Text | string | number): Text {
  if (typeof value === "number") return own(String(value));
  return typeof value === "string" ? code(value) : value;
}
