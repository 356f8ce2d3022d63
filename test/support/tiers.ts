import { globSync } from "node:fs";
import { matchesGlob, resolve } from "node:path";
import { parseCLI } from "vitest/node";

/** The stories with a real `serve` that `npm test` plays. */
const fastStories = "test/e2e/{story,secrets,bad-input,prow}.test.ts";

/** What `npm run test:slow` runs, but for those. */
const slow = [
  "test/e2e/**",
  "test/recipes/model/{follow-ups,repair,waiting}.test.ts",
  // Rehearsals.
  "test/cli/demo.test.ts",
  "test/docs/getting-started.test.ts",
  // PostgreSQL, the browser and Kubernetes.
  "test/adapters/store/store.test.ts",
  "test/doctor/installation.test.ts",
  "test/server/browser.test.ts",
  "test/deploy/**",
  "test/**/nodes.test.ts",
  "test/clouds/aws/checks/stand-in.test.ts",
  "test/core/fit/kube-*.test.ts",
  "test/demo/{kube,google-kube}.test.ts",
  // moto and the AWS provider.
  "test/demo/aws.test.ts",
  // Many runs of git, tofu or Google's provider.
  "test/demo/github-git.test.ts",
  "test/adapters/git/mirror.test.ts",
  "test/adapters/proxy/{tofu,onward}.test.ts",
  "test/runner/**",
  "test/contracts/{runner,cluster,terragrunt}.test.ts",
  "test/**/{provider,blue-green,expose-token}.test.ts",
];

const isSlow = (file: string) => slow.some((glob) => matchesGlob(file, glob)) && !matchesGlob(file, fastStories);

/** The files that vitest's arguments name, of either tier. If they name none, those of `TEST_TIER`. */
export function chosenFiles(args: string[]): string[] {
  const files = globSync("test/**/*.test.ts");
  const filters = parseCLI(["vitest", ...args], { allowUnknownOptions: true }).filter;
  if (filters.length === 0) return files.filter((file) => isSlow(file) === (process.env.TEST_TIER === "slow"));
  const parts = filters.map((filter) => filter.replace(/^\.\/|:\d+$/g, "").toLowerCase());
  return files.filter((file) => parts.some((part) => resolve(file).toLowerCase().includes(part)));
}
