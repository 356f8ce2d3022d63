import { isAbsolute, relative } from "node:path";
import { workingTree } from "../adapters/git/working-tree.ts";
import { type Coverage, coverage } from "../core/owners/coverage.ts";
import { normalLogin } from "../core/owners/fields.ts";
import { readOwnership } from "../core/owners/ownership.ts";
import { inRepo } from "../core/paths/paths.ts";
import { bullets, lines } from "../core/text/blocks.ts";
import { counted, md, series, type Text } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { type ExitCode, parseFlags, wantsJson } from "./usage.ts";

export const help = `
Usage: leadline owners [--repo DIR] [--approver LOGIN]… [--format json] PATH…

Says whether these approvals cover these paths, by the OWNERS files in DIR's
working tree, or by CODEOWNERS where it has none. The paths need not exist.
It does not ask GitHub who has access: leadline doctor does.

  --repo DIR        The top of the repository, where paths start. Default: .
  --approver LOGIN  Someone who approved; repeat it for more. For a team in
                    CODEOWNERS, ORG/TEAM stands for one of its members.
  --format json     Print {approved, uncovered, problems, warnings, suggestions}

Exits 0 if every path is covered, and 1 if one is not or none is given.
`;

export async function run(args: string[]): Promise<ExitCode> {
  const { values, positionals } = parseFlags(args, {
    repo: { type: "string", default: "." },
    approver: { type: "string", multiple: true, default: [] },
    format: { type: "string" },
  });
  const isJson = wantsJson(values.format);
  const paths = positionals.map((path) => repoPath(path, values.repo));
  const approvers = values.approver.flatMap((logins) => logins.split(/[\s,]+/)).map(normalLogin);

  const covered = coverage(await readOwnership(await workingTree(values.repo)), { paths, approvers });
  const approved = paths.length > 0 && covered.uncovered.length === 0;
  for (const warning of covered.warnings) console.error(`warning: ${warning.plain}`);
  console.log(isJson ? JSON.stringify(asJson(approved, covered), null, 2) : asText(new Set(paths).size, covered).plain);
  return approved ? 0 : 1;
}

function repoPath(typed: string, repo: string): string {
  const path = typed === "" ? undefined : inRepo(".", isAbsolute(typed) ? relative(repo, typed) : typed);
  if (path !== undefined) return path;
  throw new UserError(md`${typed} is not a path inside the repository.`, {
    next: md`Give paths from its top, and name it with ${"--repo"}.`,
  });
}

function asJson(approved: boolean, { uncovered, broken, warnings, suggestions }: Coverage): object {
  const plain = (texts: readonly Text[]): string[] => texts.map((text) => text.plain);
  return { approved, uncovered, problems: plain(broken), warnings: plain(warnings), suggestions };
}

function asText(pathCount: number, { uncovered, problems, suggestions }: Coverage): Text {
  if (pathCount === 0) return md`Not approved: no PATH was given, and an empty change is never approved.`;
  if (uncovered.length === 0) return md`Approved: ${counted(pathCount, "path")} covered.`;
  const asks = suggestions.map(
    ({ logins, sources }) => md`Needs approval from ${series(logins, { word: "or" })} (${series(sources)}).`,
  );
  return lines([
    md`Not approved: ${uncovered.length} of ${counted(pathCount, "path")} not covered.`,
    bullets(uncovered.map((path) => md`${path}`)),
    ...problems,
    ...asks,
  ]);
}
