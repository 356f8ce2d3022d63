// Runs the named benchmarks, or those that take minutes and not hours, and prints a table for each.
import { cpus, loadavg, totalmem } from "node:os";

const usual = {
  story: async () => (await import("./speed/plans.ts")).measureStory(),
  resources: async () => (await import("./speed/plans.ts")).measureResources({ clusters: 5 }),
  clusters: async () => (await import("./speed/plans.ts")).measureResources({ clusters: 50 }),
  unit: async () => (await import("./speed/unit.ts")).measureUnit(),
  roots: async () => (await import("./speed/plans.ts")).measureRoots(),
  apply: async () => (await import("./speed/apply.ts")).measureApply(),
  server: async () => (await import("./speed/server.ts")).measureStart(),
  summarize: async () => (await import("./summarize.ts")).measureSummarize(),
  discovery: async () => (await import("./discovery.ts")).measureDiscovery(),
  fit: async () => (await import("./fit.ts")).measureFit(),
};

const benchmarks = {
  ...usual,
  aws: async () => (await import("./speed/aws.ts")).measureAws(),
  "find-units": async () => (await import("./discovery.ts")).measureUnitDiscovery(),
  memory: async () => (await import("./speed/server.ts")).measureMemory(),
  load: async () => (await import("./load.ts")).measureLoad(),
  stalls: async () => (await import("./stalls.ts")).measureStalls(),
  crashes: async () => (await import("./crashes.ts")).measureCrashes(),
};

const asked = process.argv.slice(2).flatMap((name) => (name === "all" ? Object.keys(benchmarks) : name));
const unknown = asked.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${unknown}. Name all, or any of: ${Object.keys(benchmarks).join(", ")}.`);
  process.exit(2);
}

console.log(`${cpus().length} × ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of asked.length > 0 ? asked : Object.keys(usual)) {
  console.log(`\n${name} (load average before: ${loadavg()[0].toFixed(1)})`);
  const rows = await benchmarks[name]();
  for (const table of Array.isArray(rows[0]) ? rows : [rows]) console.table(table);
}
