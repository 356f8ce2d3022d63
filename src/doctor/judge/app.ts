import { code, counted, md, series, type Text } from "../../core/text/text.ts";
import { type Diagnosis, failed, ok, warning } from "../../core/diagnosis/diagnosis.ts";

export type AppRights = { permissions: Record<string, string>; events: string[] };

const levels = ["read", "write", "admin"];

/** What leadline works without, by the permission or event, and what it then cannot do. */
const optional = new Map([
  ["merge_queues", md`a merge queue is noticed only by its pushes`],
  ["merge_group", md`a merge queue is noticed only by its pushes`],
  ["pull_request_review_comment", md`a comment on a line that is soon deleted or edited may go unseen`],
]);

/** Compares what GitHub says of the App with what its manifest asks for. */
export function judgeRights(
  held: AppRights,
  wanted: AppRights,
  { checksDrift, merges }: { checksDrift: boolean; merges: boolean },
): Diagnosis[] {
  const rank = ({ permissions }: AppRights, name: string): number => levels.indexOf(permissions[name] ?? "");
  const beyond = (some: AppRights, other: AppRights): string[] =>
    Object.keys(some.permissions).filter((name) => rank(some, name) > rank(other, name));
  const spelled = (names: string[], { permissions }: AppRights): string[] =>
    names.map((name) => `${name}: ${permissions[name]}`);

  // Only drift checks write issues.
  const needed = checksDrift ? wanted : { ...wanted, permissions: { ...wanted.permissions, issues: "read" } };
  const absent = beyond(needed, held);
  const toMerge = { contents: "write", merge_queues: "write" };
  const spare = spelled(
    beyond(held, { ...wanted, permissions: { ...wanted.permissions, ...(merges && toMerge) } }),
    held,
  );
  const unheard = wanted.events.filter((event) => !held.events.includes(event));

  const settings = md`under Permissions & events in the App's settings`;
  const needs = [
    ...judgeLack(absent, {
      say: (names) => md`The App lacks the permission ${series(spelled(names, wanted))}`,
      fix: md`Add that ${settings}, then accept the request in each installation.`,
    }),
    ...judgeLack(unheard, {
      say: (names) => md`The App does not get the event ${series(names)}`,
      fix: md`Subscribe ${settings}.`,
    }),
  ];
  const isUsable = [...absent, ...unheard].every((name) => optional.has(name));
  const found = [...(isUsable ? [ok("app", md`It has the permissions and events that it needs.`)] : []), ...needs];
  if (merges && held.permissions.contents !== toMerge.contents) {
    const fix = md`Add that ${settings}, with ${"merge_queues: write"} for a merge queue, and accept the request in each installation. GitHub's own auto-merge needs neither.`;
    found.push(failed("app", md`${"automerge"} needs the permission ${"contents: write"}, which the App lacks.`, fix));
  }
  if (spare.length > 0) {
    found.push(
      warning(
        "app",
        md`The App has ${series(spare)}, more than it needs.`,
        md`Reduce that ${settings}, unless ${"automerge"} needs it in some repository.`,
      ),
    );
  }
  return found;
}

function judgeLack(names: readonly string[], { say, fix }: { say: (names: string[]) => Text; fix: Text }): Diagnosis[] {
  const required = names.filter((name) => !optional.has(name));
  const warnings = names.flatMap((name) => {
    const loss = optional.get(name);
    return loss ? [warning("app", md`${say([name])}, so ${loss}.`, fix)] : [];
  });
  return required.length > 0 ? [failed("app", md`${say(required)}.`, fix), ...warnings] : warnings;
}

/** `wanted` is the repository that is being checked, where its name is known. */
export function judgeInstalls(repos: readonly string[], wanted: string | undefined): Diagnosis {
  const fix = md`Choose Install App in the App's settings.`;
  if (wanted && !repos.includes(wanted)) return failed("app", md`The App is not installed on ${wanted}.`, fix);
  if (repos.length === 0) return warning("app", md`The App is installed on no repository yet.`, fix);
  const count = counted(repos.length, "repository", "repositories");
  return ok("app", md`It is installed on ${count}: ${series(repos.map(code), { max: 5 })}.`);
}
