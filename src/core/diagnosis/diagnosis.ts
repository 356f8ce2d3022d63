import { md, prose, type Text } from "../text/text.ts";
import { messageOf, UserError } from "../text/user-error.ts";

/** One thing that `doctor` found. Only `failed` makes its answer no. `items` are listed below `text`. */
export type Diagnosis = {
  /** Such as `settings`, `sandbox` or `roots`, or a name that a cloud brings. */
  topic: string;
  state: "ok" | "skipped" | "warning" | "failed";
  text: Text;
  items: Text[];
  fix?: Text;
  /** A file to copy. */
  listing?: string;
};

export function ok(topic: string, text: Text, items: Text[] = []): Diagnosis {
  return { topic, state: "ok", text, items };
}

export function skipped(topic: string, text: Text, fix?: Text): Diagnosis {
  return { topic, state: "skipped", text, items: [], fix };
}

export function warning(topic: string, text: Text, fix: Text, items: Text[] = []): Diagnosis {
  return { topic, state: "warning", text, items, fix };
}

export function failed(topic: string, text: Text, fix: Text, items: Text[] = []): Diagnosis {
  return { topic, state: "failed", text, items, fix };
}

/** A UserError knows its own fix. `fix` is for any other, such as an outage. */
export function failedBy(topic: string, error: unknown, fix: Text): Diagnosis {
  if (error instanceof UserError) return failed(topic, error.reason, error.next);
  return failed(topic, md`${prose(messageOf(error).replace(/\.$/, ""))}.`, fix);
}
