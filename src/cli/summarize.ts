import { planReaders } from "../clouds/readers.ts";
import { clusterPools } from "../core/manifests/cluster-pools.ts";
import { planComment } from "../core/summary/comment.ts";
import { summaryJson } from "../core/summary/json.ts";
import { summarize } from "../core/summary/summary.ts";
import { withWorkloads } from "../core/summary/workloads/workloads.ts";
import { marker } from "../core/text/marker.ts";
import { empty } from "../core/text/text.ts";
import { looksFromDumps, nodesFromDumps, readDumps } from "./cluster-input.ts";
import { readPlan } from "./plan-input.ts";
import { type ExitCode, parseFlags, wantsJson } from "./usage.ts";

export const help = `
Usage: leadline summarize [--format markdown|json] [--live] [--cluster FILE] [--manifests PATH] [FILE]

Prints the plan comment for the output of \`tofu show -json\`, read from FILE or else from stdin.

  --format json   Print counts, projects, replacements, access, pools, workloads and findings as JSON
  --live          Read quotas and IAM policies with each cloud's default credentials. They are read anyway
                  if GOOGLE_OAUTH_ACCESS_TOKEN, GOOGLE_APPLICATION_CREDENTIALS or AWS's keys are set
  --cluster FILE  Say which workloads would have nowhere to go. FILE holds the output of
                  \`kubectl get nodes,pods,pv,pvc,pdb -A -o json\`. For several clusters, repeat it as NAME=FILE
  --manifests PATH
                  Say whether the pod templates and Prow jobs in this file or folder can run on the pools

Example: tofu plan -out=tfplan && tofu show -json tfplan | leadline summarize
`;

export async function run(args: string[]): Promise<ExitCode> {
  const flags = {
    format: { type: "string" },
    live: { type: "boolean" },
    cluster: { type: "string", multiple: true },
    manifests: { type: "string", multiple: true },
  } as const;
  const { values, positionals } = parseFlags(args, flags, { maxPositionals: 1 });
  const isJson = wantsJson(values.format);
  const plan = await readPlan(positionals[0]);

  if (process.env.https_proxy || process.env.HTTPS_PROXY) (await import("../adapters/outbound.ts")).useOutboundProxy();
  const bound = planReaders.map((cloud) => {
    const isLive = values.live || cloud.variables.credentials.some((name) => process.env[name]);
    return { ...cloud, readAs: isLive ? cloud.ownAccess(process.env) : undefined };
  });
  const summarizers = bound.map((cloud) => cloud.summarizer(plan, cloud.readAs, console.error));
  const planned = bound.map(async ({ clusters, readAs }) =>
    readAs && (values.cluster || values.manifests)
      ? clusters.withLivePools(plan, readAs, AbortSignal.timeout(5000))
      : clusters.inPlan(plan),
  );
  const clusters = (await Promise.all(planned)).flat();
  const dumps = await readDumps(values.cluster ?? [], clusters);
  const looks = looksFromDumps(dumps, clusters);
  let summary = withWorkloads(summarize(await Promise.all(summarizers), plan), plan, { looks, isDrained: false });
  if (values.manifests) {
    // Few calls need the parser of YAML, and all would wait for it to load.
    const { withManifests } = await import("./manifest-input.ts");
    const pools = clusters.map((one) => clusterPools(one, plan, nodesFromDumps(dumps, one, clusters)));
    summary = await withManifests({ ...summary, clusters: pools }, values.manifests);
  }
  if (isJson) {
    for (const look of looks) if (look.state === "judged" && look.caveat) console.error(look.caveat.plain);
    console.log(JSON.stringify(summaryJson(summary), null, 2));
  } else {
    const comment = planComment({ roots: [{ state: "planned", summary, notes: [] }], opening: [], footer: empty });
    console.log(`${marker("plan")}\n${comment.markdown}`);
  }
  return 0;
}
