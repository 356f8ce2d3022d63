import { useOutboundProxy } from "../adapters/outbound.ts";
import { clouds } from "../clouds/index.ts";
import { expectationOf, standingExpectation } from "../core/checks/expectation.ts";
import { judgeVerification } from "../core/checks/judge.ts";
import { isGreen, type Verification } from "../core/checks/verification.ts";
import { hasChanges } from "../core/plan/plan.ts";
import { evidence, verdict } from "../core/report/apply/evidence.ts";
import { paragraphs } from "../core/text/blocks.ts";
import { md } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { observeClouds } from "../runs/verify/observe.ts";
import { readPlan } from "./plan-input.ts";
import { during } from "./progress.ts";
import { type ExitCode, parseFlags, wantsJson } from "./usage.ts";

export const help = `
Usage: leadline verify [--deadline DURATION] [--format json] [FILE]

Checks the cloud against a plan that was applied by hand: its node pools, clusters, nodes and access.
FILE, or stdin, holds the output of \`tofu show -json\`. For a plan without changes, it checks every pool.
It only reads, and signs in only to the clouds that the plan is about: with Google's default credentials or
GOOGLE_OAUTH_ACCESS_TOKEN, and with the AWS SDK's, such as AWS_PROFILE.

  --deadline DURATION  How long to wait for pools, nodes and access to settle, such as 0, 90s or 10m (default: 5m)
  --format FORMAT      text, or json for {outcome, headline, checks: [{check, state, message}], pools}

Exits with 0 if verified, with or without warnings, with 1 if not, and with 2 for bad input or no credentials.

Example: tofu show -json tfplan > plan.json && tofu apply tfplan && leadline verify plan.json
`;

const nothingToCheck = md`Nothing to check: the plan changes no pool, cluster or policy that leadline can read.`;

export async function run(args: string[]): Promise<ExitCode> {
  const options = { deadline: { type: "string", default: "5m" }, format: { type: "string" } } as const;
  const { values, positionals } = parseFlags(args, options, { maxPositionals: 1 });
  const isJson = wantsJson(values.format);
  const deadlineMs = parseDeadline(values.deadline);
  const plan = await readPlan(positionals[0]);
  const expectation = hasChanges(plan) ? expectationOf(clouds, plan) : standingExpectation(clouds, plan);

  useOutboundProxy();
  const bound = clouds.map((cloud) => ({ ...cloud, readAs: cloud.ownAccess(process.env) }));
  const needed = bound.filter(({ id, verifier }) => verifier.needsReading(expectation.clouds[id]));
  // Asked first, so that missing credentials are bad usage and not a list of checks that could not be made.
  for (const { verifier, readAs } of needed) await verifier.signIn(readAs).catch(throwIfUsersFault);
  const onWait = (): void => console.error(`Waiting up to ${values.deadline} for the cloud to settle…`);
  const observed = await during("Reading the cloud", observeClouds(bound, expectation, { deadlineMs, onWait }));
  const verification = judgeVerification(clouds, { expectation, observed, drift: { state: "skipped" } });

  const opening = needed.length > 0 || !isGreen(verification.outcome) ? verdict(verification) : nothingToCheck;
  const report = paragraphs([opening, evidence(verification, Infinity)]);
  console.log(isJson ? JSON.stringify(asJson(verification), null, 2) : report.plain);
  return isGreen(verification.outcome) ? 0 : 1;
}

const unitsMs: Record<string, number> = { "": 1000, s: 1000, m: 60_000, h: 3_600_000 };
const maxDeadlineMs = 24 * 3_600_000;

function parseDeadline(text: string): number {
  const [, count, unit = ""] = /^(\d+)([smh]?)$/.exec(text) ?? [];
  const deadlineMs = Number(count) * (unitsMs[unit] ?? Number.NaN);
  if (deadlineMs <= maxDeadlineMs) return deadlineMs;
  throw new UserError(md`${text} is not a deadline of at most a day.`, {
    next: md`Use one such as ${"90s"} or ${"10m"}.`,
  });
}

/** An outage is left for the checks to report. */
function throwIfUsersFault(error: unknown): void {
  if (error instanceof UserError) throw error;
}

function asJson({ outcome, headline, results, pools }: Verification): object {
  return {
    outcome,
    headline,
    checks: results.map(({ check, state, text }) => ({ check, state, message: text.plain })),
    pools: pools.map((pool) => ({ ...pool, note: pool.note.plain })),
  };
}
