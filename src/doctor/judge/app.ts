import { code, counted, md, series } from "../../core/text/text.ts";
import { type Diagnosis, failed, ok, warning } from "../../core/diagnosis/diagnosis.ts";

export type AppRights = { permissions: Record<string, string>; events: string[] };

const levels = ["read", "write", "admin"];

/** Compares what GitHub says of the App with what its manifest asks for. */
export function judgeRights(
  held: AppRights,
  wanted: AppRights,
  { checksDrift }: { checksDrift: boolean },
): Diagnosis[] {
  const rank = ({ permissions }: AppRights, name: string): number => levels.indexOf(permissions[name] ?? "");
  const beyond = (some: AppRights, other: AppRights): string[] =>
    Object.keys(some.permissions).filter((name) => rank(some, name) > rank(other, name));
  const spelled = (names: string[], { permissions }: AppRights): string[] =>
    names.map((name) => `${name}: ${permissions[name]}`);

  // Only drift checks write issues.
  const needed = checksDrift ? wanted : { ...wanted, permissions: { ...wanted.permissions, issues: "read" } };
  const lacking = spelled(beyond(needed, held), wanted);
  const spare = spelled(beyond(held, wanted), held);
  const unheard = wanted.events.filter((event) => !held.events.includes(event));

  const settings = md`under Permissions & events in the App's settings`;
  const found: Diagnosis[] = [];
  if (lacking.length > 0) {
    const fix = md`Add that ${settings}, then accept the request in each installation.`;
    found.push(failed("app", md`The App lacks the permission ${series(lacking)}.`, fix));
  }
  if (unheard.length > 0) {
    const fix = md`Subscribe ${settings}.`;
    found.push(failed("app", md`The App does not get the event ${series(unheard)}.`, fix));
  }
  if (found.length === 0) found.push(ok("app", md`It has the permissions and events that it needs.`));
  if (spare.length > 0) {
    found.push(warning("app", md`The App has ${series(spare)}, more than it needs.`, md`Reduce that ${settings}.`));
  }
  return found;
}

/** `wanted` is the repository that is being checked, where its name is known. */
export function judgeInstalls(repos: readonly string[], wanted: string | undefined): Diagnosis {
  const fix = md`Choose Install App in the App's settings.`;
  if (wanted && !repos.includes(wanted)) return failed("app", md`The App is not installed on ${wanted}.`, fix);
  if (repos.length === 0) return warning("app", md`The App is installed on no repository yet.`, fix);
  const count = counted(repos.length, "repository", "repositories");
  return ok("app", md`It is installed on ${count}: ${series(repos.map(code), { max: 5 })}.`);
}
