import { clouds } from "../clouds/index.ts";
import { planComment } from "../core/summary/comment.ts";
import { summaryJson } from "../core/summary/json.ts";
import { summarize } from "../core/summary/summary.ts";
import { marker } from "../core/text/marker.ts";
import { empty } from "../core/text/text.ts";
import { readPlan } from "./plan-input.ts";
import { type ExitCode, parseFlags, wantsJson } from "./usage.ts";

export const help = `
Usage: leadline summarize [--format markdown|json] [--live] [FILE]

Prints the plan comment for the output of \`tofu show -json\`, read from FILE or else from stdin.

  --format json  Print counts, projects, replacements, access, pools and findings as JSON
  --live         Read quotas and IAM policies with Google's default credentials. They are read anyway
                 if GOOGLE_OAUTH_ACCESS_TOKEN or GOOGLE_APPLICATION_CREDENTIALS is set

Example: tofu plan -out=tfplan && tofu show -json tfplan | leadline summarize
`;

export async function run(args: string[]): Promise<ExitCode> {
  const flags = { format: { type: "string" }, live: { type: "boolean" } } as const;
  const { values, positionals } = parseFlags(args, flags, { maxPositionals: 1 });
  const isJson = wantsJson(values.format);
  const plan = await readPlan(positionals[0]);

  const summarizers = clouds.map((cloud) => {
    const isLive = values.live || cloud.variables.credentials.some((name) => process.env[name]);
    return cloud.summarizer(plan, isLive ? cloud.ownAccess(process.env) : undefined, console.error);
  });
  const summary = summarize(await Promise.all(summarizers), plan);
  if (isJson) {
    console.log(JSON.stringify(summaryJson(summary), null, 2));
  } else {
    const comment = planComment({ roots: [{ state: "planned", summary, notes: [] }], opening: [], footer: empty });
    console.log(`${marker("plan")}\n${comment.markdown}`);
  }
  return 0;
}
