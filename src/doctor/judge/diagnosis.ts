import { md, prose, type Text } from "../../core/text/text.ts";
import { messageOf, UserError } from "../../core/text/user-error.ts";

export type Topic =
  | "settings"
  | "app"
  | "git"
  | "sandbox"
  | "store"
  | "google"
  | "config"
  | "atlantis"
  | "roots"
  | "owners"
  | "engines"
  | "credentials"
  | "iam"
  | "cluster";

/** One thing that `doctor` found. Only `failed` makes its answer no. `items` are listed below `text`. */
export type Diagnosis = {
  topic: Topic;
  state: "ok" | "skipped" | "warning" | "failed";
  text: Text;
  items: Text[];
  fix?: Text;
};

export function ok(topic: Topic, text: Text, items: Text[] = []): Diagnosis {
  return { topic, state: "ok", text, items };
}

export function skipped(topic: Topic, text: Text, fix?: Text): Diagnosis {
  return { topic, state: "skipped", text, items: [], fix };
}

export function warning(topic: Topic, text: Text, fix: Text, items: Text[] = []): Diagnosis {
  return { topic, state: "warning", text, items, fix };
}

export function failed(topic: Topic, text: Text, fix: Text, items: Text[] = []): Diagnosis {
  return { topic, state: "failed", text, items, fix };
}

/** A UserError knows its own fix. `fix` is for any other, such as an outage. */
export function failedBy(topic: Topic, error: unknown, fix: Text): Diagnosis {
  if (error instanceof UserError) return failed(topic, error.reason, error.next);
  return failed(topic, md`${prose(messageOf(error).replace(/\.$/, ""))}.`, fix);
}
