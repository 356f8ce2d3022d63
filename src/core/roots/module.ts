import { type VersionRule, versionRules } from "./constraint.ts";
import {
  type Backend,
  concatenate,
  type Flaw,
  type HclFile,
  type ModuleCall,
  type Template,
  unknown,
} from "./hcl-file.ts";

/** One directory's files, taken together as tofu does. Its templates hold no `${local.NAME}`. */
export type Module = Pick<
  HclFile,
  "calls" | "reads" | "listings" | "mentions" | "hasResources" | "transformed" | "definitions"
> & {
  dir: string;
  backend?: Backend & { path: string };
  requiredVersions: VersionRule[];
  flaws: { path: string; flaw: Flaw }[];
  /** Terraform would not see some of its files. */
  needsTofu: boolean;
};

type Member = { path: string; file: HclFile | undefined };

const maxPathLength = 1024;
const maxLocalDepth = 16;

export function mergeModule(dir: string, members: readonly Member[]): Module {
  const files = inLoadOrder(members).flatMap(({ path, file }) => (file ? [{ path, ...file }] : []));
  const expand = localsExpander(new Map(files.flatMap(({ locals }) => locals)));
  const expandAll = (templates: Template[]): Template[] => [...new Set(templates.flatMap((each) => expand(each)))];

  const calls = new Map<string, ModuleCall>();
  for (const file of files) {
    for (const { name, sources, version } of file.calls) {
      const earlier = calls.get(name);
      const kept = isOverride(file.path) && sources.length > 0 ? [] : (earlier?.sources ?? []);
      calls.set(name, { name, sources: [...kept, ...expandAll(sources)], version: version ?? earlier?.version });
    }
  }

  const shadowed = shadowedPaths(members);
  return {
    dir,
    backend: files.flatMap(({ path, backend }) => (backend ? [{ path, ...backend }] : [])).at(-1),
    calls: [...calls.values()],
    requiredVersions: versionRules(files, isOverride),
    reads: expandAll(files.flatMap(({ reads }) => reads)),
    listings: expandAll(files.flatMap(({ listings }) => listings)),
    mentions: expandAll(files.flatMap(({ mentions }) => mentions)),
    transformed: files.flatMap(({ transformed }) => transformed),
    definitions: files.flatMap(({ definitions }) => definitions),
    hasResources: files.some(({ hasResources }) => hasResources),
    flaws: files.flatMap(({ path, flaw }) => (flaw ? [{ path, flaw }] : [])),
    needsTofu: shadowed.size > 0,
  };
}

function inLoadOrder(members: readonly Member[]): Member[] {
  const shadowed = shadowedPaths(members);
  return members
    .filter(({ path }) => !shadowed.has(path))
    .sort((a, b) => Number(isOverride(a.path)) - Number(isOverride(b.path)) || (a.path < b.path ? -1 : 1));
}

/** `x.tofu` hides `x.tf`, and `x.tofu.json` hides `x.tf.json`. */
function shadowedPaths(members: readonly Member[]): Set<string> {
  const ending = /\.tofu(\.json)?$/;
  return new Set(members.filter(({ path }) => ending.test(path)).map(({ path }) => path.replace(ending, ".tf$1")));
}

function isOverride(path: string): boolean {
  return /(^|[/_])override\.(tf|tofu)(\.json)?$/.test(path);
}

export function localsExpander(locals: ReadonlyMap<string, Template[]>): (template: Template) => Template[] {
  const expanded = new Map<string, Template[]>();

  function expand(template: Template, depth = 0): Template[] {
    const pieces = template.split(/\$\{local\.([\w-]+)\}/);
    const results = concatenate(pieces.map((piece, index) => (index % 2 === 0 ? [piece] : valuesOf(piece, depth))));
    return results.map((result) => (result.length > maxPathLength ? unknown : result));
  }

  function valuesOf(name: string, depth: number): Template[] {
    if (depth < maxLocalDepth && !expanded.has(name)) {
      // Set first, so that a local which refers to itself ends as unknown.
      expanded.set(name, [unknown]);
      expanded.set(name, locals.get(name)?.flatMap((value) => expand(value, depth + 1)) ?? [unknown]);
    }
    return expanded.get(name) ?? [unknown];
  }

  return expand;
}
