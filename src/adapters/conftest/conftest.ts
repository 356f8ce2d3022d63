import { z } from "zod";
import { parseJson } from "../../core/text/json.ts";

type Verdicts = { deny: string[]; warn: string[]; ruleCount: number };

const messages = z.array(z.object({ msg: z.string() })).default([]);

const resultsSchema = z.array(
  z.object({ successes: z.number().default(0), failures: messages, warnings: messages, exceptions: messages }),
);

/** With these, conftest exits with an error only if it could not judge. A built-in that fails is such an error. */
export function conftestArguments(policyDirs: readonly string[], inputFile: string, rego: "v0" | "v1"): string[] {
  return [
    "test",
    "--all-namespaces",
    "--no-fail",
    "--show-builtin-errors",
    "--no-color",
    "--output=json",
    `--rego-version=${rego}`,
    // The flag takes a list in CSV, so a path with a comma must be quoted.
    ...policyDirs.map((dir) => `--policy="${dir.replaceAll('"', '""')}"`),
    inputFile,
  ];
}

export function parseVerdicts(output: string): Verdicts | undefined {
  const results = parseJson(output, resultsSchema);
  if (!results) return undefined;
  const all = (kind: "failures" | "warnings" | "exceptions"): string[] =>
    [...new Set(results.flatMap((result) => result[kind].map(({ msg }) => msg)))].sort();
  const [deny, warn] = [all("failures"), all("warnings")];
  const passed = results.reduce((sum, { successes }) => sum + successes, 0);
  return { deny, warn, ruleCount: passed + deny.length + warn.length + all("exceptions").length };
}

/**
 * Rules such as `deny if …`, which give one value and no set of messages. conftest counts them as passed even
 * when they hold. One that another rule uses is a helper.
 */
export function silentRules(rego: string): string[] {
  const heads = rego.matchAll(/^((?:deny|violation|warn)(?:_\w+)?)[ \t]*(?:if\b|\{|:?=\s*[^\s[{])/gm);
  const names = [...new Set([...heads].flatMap((head) => head[1] ?? []))];
  const isUsed = (name: string): boolean => new RegExp(`^(?!default\\b)[^#\\n]+\\b${name}\\b`, "m").test(rego);
  return names.filter((name) => !name.includes("_") || !isUsed(name));
}
