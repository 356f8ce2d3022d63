import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import type { ListedRoot, RepoConfig } from "../../core/config/repo-config.ts";
import type { Root } from "../../core/model/root.ts";
import { compile, isGlob } from "../../core/paths/globs.ts";
import type { Discovery } from "../../core/roots/discovery.ts";
import { md, series, type Text } from "../../core/text/text.ts";

/** The keys of a leadline.yml that give what Atlantis's file gave. */
export function asLeadlineFile(config: RepoConfig, discovery: Discovery): string {
  const afterOf = new Map(discovery.roots.map(({ name, after }) => [name, after]));
  const refused = discovery.roots.filter(({ name }) => discovery.facts.get(name)?.refusal).map(({ name }) => name);
  const roots = discovery.roots.flatMap((root) => {
    const project = projectOf(root, config);
    // One that was found is found again.
    if (!project && root.varFiles.length === 0) return [];
    const entry = withoutEmpty({
      dir: root.dir,
      name: root.name === root.dir ? undefined : asName(root.name),
      workspace: root.workspace === "default" ? undefined : root.workspace,
      var_files: root.varFiles,
      vars: root.vars,
      env: root.env,
      backend_config: root.backendConfig,
      watch: project?.watch.flatMap((glob) => fromTop(root.dir, glob)),
      after: nearest(root.after, afterOf).map(asName),
    });
    // So is a unit, and to list one that has a backend of its own would run it without Terragrunt.
    return root.driver && Object.keys(entry).length === 1 ? [] : entry;
  });
  const steps = config.steps.map(({ name, run, when, blocks, roots: names, files }) =>
    withoutEmpty({
      name,
      run,
      when,
      blocks,
      roots: names?.map((each) => (afterOf.has(each) ? asName(each) : each)),
      files,
    }),
  );
  // Without this they would be planned and applied as if they had no workflow.
  const guard = {
    name: "not-carried-over",
    run: "echo Its Atlantis workflow was refused.; exit 1",
    roots: refused.map(asName),
  };
  const file = withoutEmpty({ roots, ignore: config.ignore, steps: refused.length > 0 ? [...steps, guard] : steps });
  if (Object.keys(file).length === 0) return "roots: []\n";
  return stringify(file, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** What that file cannot say. `printed` is what it gives for the same tree. */
export function differences(config: RepoConfig, discovery: Discovery, printed: Discovery): Text[] {
  const printedByName = new Map(printed.roots.map((root) => [root.name, root]));
  const names = new Set(discovery.roots.map(({ name }) => asName(name)));
  const where = (test: (root: Root, project?: ListedRoot) => unknown): string[] =>
    discovery.roots.filter((root) => test(root, projectOf(root, config))).map(({ name }) => name);
  const essence = (root?: Root): unknown =>
    root && { ...root, name: "", varsAt: undefined, after: root.after.map(asName).sort() };

  const notes: [names: string[], Text][] = [
    [
      where(({ name }) => discovery.facts.get(name)?.refusal),
      md`Refused, so the step ${"not-carried-over"} stops their applies until you have written their settings`,
    ],
    [
      where((_, project) => project?.pin && (project.pin.version ?? !project.pin.allowsTofu)),
      md`Pin the engine with a ${".terraform-version"} or ${".opentofu-version"} file`,
    ],
    [where((_, project) => project?.autoplan === false), md`Planned on every push, unless you set ${"opt_in"}`],
    [where((_, project) => project?.branch), md`Roots for every base branch in ${"branches"}, not only their own`],
    [
      where(({ varsAt, varFiles }) => varsAt !== undefined && varsAt < varFiles.length),
      md`${"vars"} would win over the var files, so remove any that those set too`,
    ],
    [
      where((root) => !isDeepStrictEqual(essence(root), essence(printedByName.get(asName(root.name))))),
      md`These would run differently, so compare with ${"leadline roots"}`,
    ],
    [
      printed.roots.map(({ name }) => name).filter((name) => !names.has(name)),
      md`These would become roots too, unless you put them under ${"ignore"}`,
    ],
  ];
  return notes.flatMap(([some, text]) => (some.length > 0 ? [md`${text}: ${series(some, { max: 8 })}.`] : []));
}

function projectOf({ name, dir }: Root, { roots }: RepoConfig): ListedRoot | undefined {
  const here = roots.filter((listed) => listed.dir === dir || (isGlob(listed.dir) && compile(listed.dir)(dir)));
  return here.find((listed) => (listed.name ?? `${dir}:${listed.workspace}`) === name) ?? here[0];
}

/** Commands take a name, so leadline's own file allows no space in one. */
function asName(name: string): string {
  return name.replace(/\s+/g, "_").replace(/^-/, "_");
}

/** leadline's own file reads a relative glob from the top as well, where `**` would match far more. */
function fromTop(dir: string, signed: string): string[] {
  const [, sign = "", glob = ""] = /^(!?)(.*)$/s.exec(signed) ?? [];
  const path = posix.join(dir.replace(/[*?[\]{}()!]/g, "\\$&"), glob);
  return /^\.\.(\/|$)/.test(path) ? [] : [`${sign}/${path}`];
}

/** Without those that another of them already comes after. */
function nearest(after: readonly string[], afterOf: ReadonlyMap<string, readonly string[]>): string[] {
  const implied = new Set<string>();
  const depth = (name: string): number => afterOf.get(name)?.length ?? 0;
  for (const name of after.toSorted((a, b) => depth(b) - depth(a))) {
    if (!implied.has(name)) for (const earlier of afterOf.get(name) ?? []) implied.add(earlier);
  }
  return after.filter((name) => !implied.has(name));
}

function withoutEmpty(entry: Record<string, unknown>): Record<string, unknown> {
  const isEmpty = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => !isEmpty(value)));
}
