import { code, counted, md, series, type Text } from "../text/text.ts";
import { accessTerms } from "./access.ts";
import { type Approvers, approversOf, approversOfRoot, distinct, type Ownership, type RootFiles } from "./ownership.ts";
import { suggest } from "./suggest.ts";

export type CoverageRequest = {
  paths: readonly string[];
  roots?: readonly RootFiles[];
  approvers: readonly string[];
  /** Approvers needed for each path and root. Default: 1. */
  count?: number;
  /** Neither counted nor suggested, such as the author. */
  excluded?: readonly string[];
};

/** "`count` of `logins` (`sources`)". All suggestions together cover whatever can be covered. */
export type Suggestion = { count: number; logins: string[]; sources: string[] };

export type Coverage = {
  uncovered: string[];
  /** By name. */
  uncoveredRoots: string[];
  /** Why no approval can cover some of them: a broken file, or too few people who may approve. */
  problems: Text[];
  /** Those of `problems` that are a broken file. */
  broken: Text[];
  warnings: Text[];
  suggestions: Suggestion[];
};

type Subject = Approvers & { name: string; label: Text; candidates: string[]; missing: number };

/** Judges every path on its own. Prow groups them by folder, which lets one covered file carry others. */
export function coverage(ownership: Ownership, request: CoverageRequest): Coverage {
  const { paths, roots = [], approvers, count = 1, excluded = [] } = request;
  const barred = new Set(excluded.map((login) => login.toLowerCase()));
  const given = new Set(approvers.map((login) => login.toLowerCase()));
  const judge = (name: string, label: Text, owners: Approvers): Subject => {
    const eligible = owners.logins.filter((login) => !barred.has(login));
    const candidates = eligible.filter((login) => !given.has(login));
    return { ...owners, name, label, candidates, missing: count - (eligible.length - candidates.length) };
  };
  const ofPaths = [...new Set(paths)].sort().map((path) => judge(path, code(path), approversOf(ownership, path)));
  const ofRoots = roots.map(({ name, dir, files }) =>
    judge(name, md`the root ${name}`, approversOfRoot(ownership, dir, files)),
  );

  const all = [...ofPaths, ...ofRoots];
  const isOpen = ({ missing }: Subject): boolean => missing > 0;
  const canBeMet = ({ candidates, missing }: Subject): boolean => candidates.length >= missing;
  const open = all.filter((subject) => isOpen(subject) && subject.problems.length === 0);
  const broken = distinct(all.flatMap((subject) => subject.problems));
  return {
    uncovered: ofPaths.filter(isOpen).map(({ name }) => name),
    uncoveredRoots: ofRoots.filter(isOpen).map(({ name }) => name),
    problems: [
      ...broken,
      ...shortages(
        open.filter((subject) => !canBeMet(subject)),
        count,
        ownership,
      ),
    ],
    broken,
    warnings: distinct(all.flatMap((subject) => subject.warnings)),
    suggestions: suggest(
      open.filter(canBeMet).map(({ candidates, missing, sources }) => ({ candidates, missing, sources })),
    ),
  };
}

function shortages(subjects: readonly Subject[], count: number, ownership: Ownership): Text[] {
  const { file, access } = accessTerms(ownership);
  return [...Map.groupBy(subjects, ({ logins }) => logins.join()).values()].map((alike) => {
    const what = series(
      alike.map(({ label }) => label),
      { max: 3 },
    );
    const logins = alike[0]?.logins ?? [];
    if (ownership.kind === "none")
      return md`Nobody can approve ${what}. Add an ${"OWNERS"} or ${"CODEOWNERS"} file to the default branch.`;
    const lacking = [...new Set(alike.flatMap(({ lackingAccess }) => lackingAccess))];
    if (lacking.length > 0) {
      return md`Too few people can approve ${what}: it takes ${counted(count, "approver")} whose word counts on this PR, and ${file} names ${series(lacking, { max: 5 })} without ${access}. Give them that, or name another on the default branch.`;
    }
    if (logins.length === 0) return md`Nobody can approve ${what}. Name an approver in ${file} on the default branch.`;
    const owners = series(logins, { max: 5 });
    return md`Too few people can approve ${what}: it takes ${counted(count, "approver")} whose word counts on this PR, and ${file} names only ${owners}. Name another on the default branch.`;
  });
}
