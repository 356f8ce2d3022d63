import { md, type Text } from "../text/text.ts";
import { approversOf, listedPeople, type Ownership } from "./ownership.ts";

/** `speakers` have approved, waived, objected or asked as an approver. `paths` are those whose owners have a say. */
export type Stakes = { speakers: readonly string[]; paths: readonly string[] };

/** Beyond this many people, nobody is asked about only to suggest them. */
const maxAsked = 10;

/** Prow takes any collaborator from OWNERS. GitHub takes only those who can write from CODEOWNERS. */
export function needsWriteAccess({ kind }: Ownership): boolean {
  return kind === "codeowners";
}

export function accessTerms(ownership: Ownership): { file: string; access: Text } {
  return needsWriteAccess(ownership)
    ? { file: "CODEOWNERS", access: md`write access` }
    : { file: "OWNERS", access: md`access as a collaborator` };
}

/** Why the word of someone who is named does not count. `reason` follows a colon. */
export function noAccess(ownership: Ownership): { reason: Text; next: Text } {
  const { file, access } = accessTerms(ownership);
  return {
    reason: md`${file} names them, but they have no ${access} here.`,
    next: md`If they should, an admin of this repository can give it.`,
  };
}

/**
 * Whose access to learn next, where it takes a call for each person. Once this gives nobody, the speakers' words are
 * judged as if everybody's were known: `no_parent_owners` holds for a path whose nearest approver has access.
 */
export function nextToAsk(ownership: Ownership, { speakers, paths }: Stakes, asked: ReadonlySet<string>): string[] {
  const unasked = (logins: readonly string[]): string[] => [...new Set(logins)].filter((login) => !asked.has(login));
  const listed = listedPeople(ownership);
  const heard = speakers.filter((login) => listed.has(login));
  const owners = paths.map((path) => approversOf(ownership, path).logins);
  const nearest = owners.flatMap((logins) => logins.slice(0, 1));
  // Only one who is not an owner as things stand can gain a say from that.
  const mayInherit = !needsWriteAccess(ownership) && heard.some((login) => owners.some((all) => !all.includes(login)));
  const deciding = unasked(mayInherit ? [...heard, ...nearest] : heard);
  return unasked([...deciding, ...nearest, ...owners.flat()]).slice(
    0,
    Math.max(deciding.length, maxAsked - asked.size),
  );
}
