import { isUnder } from "../../../core/plan/attributes.ts";
import { type Change, writes } from "../../../core/plan/plan.ts";
import { listed, type SummaryPart } from "../../../core/summary/family.ts";
import { maxValueLength } from "../../../core/summary/full-diff.ts";
import { clip } from "../../../core/text/clip.ts";
import { counted, join, md, own, series, type Text } from "../../../core/text/text.ts";
import { iamType } from "../plan/access/holders.ts";
import { type ShownGrant, shownGrant } from "./shown-grant.ts";
import type { GoogleView } from "./view.ts";

type Move = ShownGrant & { verb: "gains" | "loses"; member: string };

const maxListed = 8;

/** Who gains or loses which role, on what and under which condition: a line for each member. */
export function access(view: GoogleView): SummaryPart {
  const moves = view.access.flatMap(({ target, added, removed }): Move[] => [
    ...removed.map((grant) => ({ ...shownGrant(view, target, grant), verb: "loses" as const, member: grant.member })),
    ...added.map((grant) => ({ ...shownGrant(view, target, grant), verb: "gains" as const, member: grant.member })),
  ]);
  const members = [...Map.groupBy(moves, ({ member, who }) => `${member} ${who.plain}`).values()];
  const lines = members.flatMap((own) => (own[0] ? [md`${own[0].who} ${clauses(own)}.`] : []));
  const caveat = md`A policy is put together at apply. The access below is what its ${"google_iam_policy"} will be given, and holds if the policy takes that unaltered.`;
  const changes = view.plan.changes.filter((change) => writes(change) && iamType(change));
  const isSettled = view.access.every(
    ({ opaque, contested, takeovers, isLiveKnown }) =>
      opaque.length + contested.length === 0 && (isLiveKnown || takeovers.length === 0),
  );
  return {
    sections: listed(
      "Access",
      lines.length === 0 && changes.length > 0 && isSettled ? [md`nobody gains or loses a role.`] : lines,
    ),
    remarks: view.access.some(({ isDeferred }) => isDeferred) ? [caveat] : [],
    covers: changes.filter((change) => !changesAuditing(view, change)),
  };
}

/** "gains A and B on X and on Y; loses C on Z". */
function clauses(moves: Move[]): Text {
  const places = [...Map.groupBy(moves, ({ verb, where, when }) => `${verb}${where.plain}${when.plain}`).values()];
  const alike = Map.groupBy(places, (place) =>
    place.map(({ verb, role, when, where }) => `${verb}${role.plain}${when.plain}${where.plain === ""}`).join(),
  );
  const all = [...alike.values()].flatMap((group) => {
    const [place = []] = group;
    const [first] = place;
    if (!first) return [];
    const roles = series(
      place.map(({ role }) => role),
      { max: maxListed },
    );
    const wheres = group.flatMap(([move]) => move?.where ?? []);
    const more = wheres.length > maxListed ? [md` and ${wheres.length - maxListed} more`] : [];
    return [md`${own(first.verb)} ${roles}${join(wheres.slice(0, maxListed), ",")}${join(more)}${first.when}`];
  });
  const rest = all.length > maxListed ? [counted(all.length - maxListed, "more change")] : [];
  return join([...all.slice(0, maxListed), ...rest], "; ");
}

function changesAuditing(view: GoogleView, change: Change): boolean {
  return (
    change.action === "update" &&
    view.attributes(change).some((attribute) => isUnder(attribute, "policy_data.auditConfigs"))
  );
}

/** For the full diff. */
export function grantLines(view: GoogleView): Map<Change, string[]> {
  const lines = view.access.flatMap(({ target, added, removed }) =>
    [...removed.map((grant) => ({ sign: "-", grant })), ...added.map((grant) => ({ sign: "+", grant }))].map(
      ({ sign, grant }) => {
        const { role, member, condition } = shownGrant(view, target, grant).summary;
        const when = condition ? ` if ${condition.expression} (${condition.title})` : "";
        return { change: grant.change, line: clip(`${sign}   ${role}: ${member}${when}`, 2 * maxValueLength) };
      },
    ),
  );
  const byChange = [...Map.groupBy(lines, ({ change }) => change)];
  return new Map(byChange.map(([change, own]) => [change, own.map(({ line }) => line)]));
}
