import type { RepoConfig } from "../../core/config/repo-config.ts";
import { type Diagnosis, failed, ok, skipped, warning } from "../../core/diagnosis/diagnosis.ts";
import type { Engine, Root } from "../../core/model/root.ts";
import type { Tree } from "../../core/model/tree.ts";
import { coverage } from "../../core/owners/coverage.ts";
import { distinct, type Ownership, type RootFiles } from "../../core/owners/ownership.ts";
import { explainUnplannable } from "../../core/roots/explain-unplannable.ts";
import { allUnplannable } from "../../core/roots/affected.ts";
import { flawText } from "../../core/roots/describe.ts";
import { declaredVersions, type Discovery } from "../../core/roots/discovery.ts";
import { pickEngine } from "../../core/roots/engine.ts";
import { counted, md, series, type Text } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";

/** `atlantisFile` is there in the repository, whether or not it was read. */
export function judgeConfig({ files, atlantis, roots }: RepoConfig, atlantisFile: string | undefined): Diagnosis[] {
  const read =
    files.length === 0
      ? md`There is no config file, so the defaults apply.`
      : md`The config in ${series(files)} is valid.`;
  const found = [ok("config", read)];
  if (atlantisFile && !atlantis && roots.length === 0) {
    const fix = md`To keep them, set ${"atlantis_commands: true"} there. Otherwise delete ${atlantisFile}.`;
    const unread = md`The projects in ${atlantisFile}, with their workspaces and var files, are replaced by ${series(files)}.`;
    found.push(warning("atlantis", unread, fix));
  }
  if (atlantis?.carried.length) found.push(ok("atlantis", md`This carries over:`, atlantis.carried));
  if (atlantis?.dropped.length) {
    const fix = md`Make sure that nobody relies on it.`;
    found.push(warning("atlantis", md`This does not carry over:`, fix, atlantis.dropped));
  }
  if (atlantis?.assumed.length) {
    const fix = md`Check that in the server's config. If it does more, copy the workflow into ${atlantisFile ?? ""}.`;
    found.push(warning("atlantis", md`This cannot be seen from here:`, fix, atlantis.assumed));
  }
  if (atlantis?.refused.length) {
    const fix = md`Change their workflows, or apply them by hand and ${"/waive"} them.`;
    found.push(failed("atlantis", md`These projects are refused:`, fix, atlantis.refused));
  }
  return found;
}

export function judgeRoots(discovery: Discovery, config: RepoConfig, tree: Tree): Diagnosis[] {
  const { atlantis } = config;
  const { roots, facts, problems, flaws } = discovery;
  const told = new Set([...problems, ...(atlantis?.refused ?? []), ...flaws.map(flawText)].map(({ plain }) => plain));
  const refusals = roots.flatMap(({ name }) => facts.get(name)?.refusal ?? []).filter(({ plain }) => !told.has(plain));
  const local = roots.filter((root) => (declaredVersions(discovery, root).backend?.type ?? "local") === "local");

  const found = explainUnplannable(allUnplannable(discovery, tree), config, 20).map(({ reason, next }) =>
    warning("roots", md`${reason} A PR that changes this stays pending.`, next),
  );
  if (roots.length > 0) found.unshift(ok("roots", md`${counted(roots.length, "root")}: ${namesOf(roots)}.`));
  if (found.length === 0) {
    found.push(warning("roots", md`There is no root.`, md`Add a backend block, or list a directory under ${"roots"}.`));
  }
  if (problems.length > 0) {
    // Atlantis puts up with a project that is gone, and so does leadline with Atlantis's file.
    const judge = atlantis ? warning : failed;
    found.push(judge("roots", md`The config does not fit the repository:`, md`Correct those entries.`, problems));
  }
  if (refusals.length > 0) found.push(failed("roots", md`Some roots are refused:`, md`Correct each.`, refusals));
  if (flaws.length > 0) {
    const fix = md`Correct each file that a root uses, or that root cannot be planned.`;
    found.push(warning("roots", md`Some HCL cannot be read:`, fix, flaws.map(flawText)));
  }
  if (local.length > 0) {
    const text = md`A root with local state is planned but never applied: ${namesOf(local)}.`;
    found.push(warning("roots", text, md`Give it a remote backend.`));
  }
  return found;
}

/** `paths` are the ownership files and `broken` their faults, so that one which governs no root counts too. */
export function judgeOwners(
  ownership: Ownership,
  request: { paths: string[]; broken: Text[]; roots: RootFiles[]; count: number },
): Diagnosis[] {
  if (ownership.kind === "none") {
    const fix = md`Add an ${"OWNERS"} file with ${"approvers: [LOGIN]"}, or a ${"CODEOWNERS"} file.`;
    return [failed("owners", md`Nobody can approve, since no file names an owner.`, fix)];
  }
  // Without GitHub a team's size is unknown, so one owner has to do.
  const count = ownership.kind === "codeowners" ? 1 : request.count;
  const ofFiles = coverage(ownership, { paths: request.paths, approvers: [] });
  const ofRoots = coverage(ownership, { paths: [], roots: request.roots, approvers: [], count });
  const problems = distinct([...request.broken, ...ofRoots.problems]);
  const warnings = distinct([...ofFiles.warnings, ...ofRoots.warnings]);

  const file = ownership.kind === "codeowners" ? ownership.file : "OWNERS";
  const fix = md`Correct that on the default branch.`;
  return [
    problems.length === 0
      ? ok("owners", md`${file} names enough approvers for every root.`)
      : failed("owners", md`Some changes can never be approved:`, fix, problems),
    ...(warnings.length > 0 ? [warning("owners", md`Some entries may not do what was meant:`, fix, warnings)] : []),
  ];
}

export function judgeEngines(
  discovery: Discovery,
  engines: readonly Engine[] | undefined,
  mayDownload = false,
): Diagnosis[] {
  if (discovery.roots.length === 0) return [];
  if (!engines) return [skipped("engines", md`Engines are checked once the sandbox works.`)];
  const downloads = new Set<string>();
  const misfits = discovery.roots.flatMap((root) => {
    try {
      const { kind, version, path } = pickEngine(discovery, root, engines, mayDownload);
      if (path === undefined) downloads.add(`${kind} ${version}`);
      return [];
    } catch (error) {
      if (error instanceof UserError) return [error];
      throw error;
    }
  });
  const fits =
    downloads.size === 0
      ? md`An installed engine fits every root.`
      : md`An engine fits every root. Plans will download ${series([...downloads])}, which was not tried.`;
  if (misfits.length === 0) return [ok("engines", fits)];
  return [...Map.groupBy(misfits, ({ next }) => next.plain).values()].flatMap((alike) => {
    const reasons = alike.map(({ reason }) => reason);
    return alike[0] ? [failed("engines", md`Some roots have no engine:`, alike[0].next, reasons)] : [];
  });
}

function namesOf(roots: readonly Root[]): Text {
  return series(
    roots.map(({ name }) => name),
    { max: 8 },
  );
}
