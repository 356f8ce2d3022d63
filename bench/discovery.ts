// How long `leadline roots` takes from a cold start, and how that grows with the repository.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const main = fileURLToPath(new URL("../src/cli/main.ts", import.meta.url));
const reportUsage = `data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))`;
const runsPerSize = 3;

export type DiscoveryRow = { roots: number; files: number; wallMs: number; cpuMs: number; peakMiB: number };

export function measureDiscovery(sizes: readonly number[] = [500, 1000, 5000], layout = monorepo): DiscoveryRow[] {
  return sizes.map((roots) => {
    const repo = mkdtempSync(join(tmpdir(), "leadline-bench-"));
    try {
      const files = layout(roots);
      for (const [path, content] of files) {
        mkdirSync(dirname(join(repo, path)), { recursive: true });
        writeFileSync(join(repo, path), content);
      }
      const runs = Array.from({ length: runsPerSize }, () => timeOneRun(repo, roots));
      const median = runs.toSorted((a, b) => a.wallMs - b.wallMs)[Math.floor(runsPerSize / 2)];
      return { roots, files: files.length, ...median };
    } finally {
      rmSync(repo, { recursive: true, force: true });
    }
  });
}

export function measureUnitDiscovery(): DiscoveryRow[] {
  return measureDiscovery([1000], liveRepo);
}

/** A new process each time, so the time includes Node's start and the parser's, and nothing is cached. */
function timeOneRun(repo: string, roots: number): Omit<DiscoveryRow, "roots" | "files"> {
  const args = ["--import", reportUsage, main, "roots", "--repo", repo, "modules/base/main.tf"];
  const startMs = performance.now();
  const { stdout, stderr } = spawnSync(process.execPath, args, { encoding: "utf8" });
  const wallMs = Math.round(performance.now() - startMs);
  const found = stdout.trim().split("\n").length;
  if (found !== roots) throw new Error(`Found ${found} of ${roots} roots. ${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr);
  return { wallMs, cpuMs: Math.round((userCPUTime + systemCPUTime) / 1000), peakMiB: Math.round(maxRSS / 1024) };
}

/** Each root has about 100 lines in three files that no other root shares, and calls two levels of modules. */
function monorepo(roots: number): [path: string, content: string][] {
  const modules = Array.from({ length: roots / 10 }, (_, n): [string, string] => [
    `modules/service-${n}/main.tf`,
    `module "base" {\n  source = "../base"\n}\n${repeat(4, (k) => bucket(`module_${n}_${k}`))}`,
  ]);
  const rootFiles = Array.from({ length: roots }, (_, n) => root(`teams/${n % 25}/root-${n}`, n, n % modules.length));
  return [["modules/base/main.tf", bucket("base")], ...modules, ...rootFiles.flat()];
}

/** Each unit has two includes, reads three files and has 20 inputs. Nine in ten depend on the one before. */
function liveRepo(units: number): [path: string, content: string][] {
  const inputs = (name: string): string => `inputs = {\n${repeat(20, (k) => `  input_${k} = "${name}-${k}"`)}\n}\n`;
  const read = (name: string): string =>
    `  ${name} = read_terragrunt_config(find_in_parent_folders("${name}.hcl")).locals`;
  const parent = `locals {
${read("account")}
${read("env")}
  tags = yamldecode(file("tags.yaml"))
}
remote_state {
  backend = "s3"
  config  = { bucket = local.account.name, key = "\${path_relative_to_include()}/state" }
}
inputs = merge(local.account, local.env, local.tags)
`;
  const unit = (n: number): string => `include "root" {\n  path = find_in_parent_folders("root.hcl")\n}
include "common" {\n  path = "\${get_repo_root()}/common.hcl"\n}
${n % 10 === 0 ? "" : `dependency "last" {\n  config_path = "../unit-${n - 1}"\n}`}
${inputs(`unit-${n}`)}`;
  const envOf = (n: number): string => `live/env-${Math.floor(n / 10)}`;
  return [
    ["root.hcl", parent],
    ["tags.yaml", "team: platform"],
    ["common.hcl", `terraform {\n  source = "\${get_repo_root()}/modules//base"\n}\n${inputs("common")}`],
    ["modules/base/main.tf", bucket("base")],
    ["live/account.hcl", 'locals {\n  name = "acme"\n}\n'],
    ...Array.from({ length: units }, (_, n): [string, string][] => [
      [`${envOf(n)}/unit-${n}/terragrunt.hcl`, unit(n)],
      ...(n % 10 === 0 ? [[`${envOf(n)}/env.hcl`, `locals {\n  name = "${envOf(n)}"\n}\n`] as [string, string]] : []),
    ]).flat(),
  ];
}

function root(dir: string, n: number, module: number): [string, string][] {
  const backend = `terraform {
  required_version = ">= 1.8"
  backend "gcs" {
    bucket = "acme-state"
    prefix = "${dir}"
  }
}
`;
  const call = `module "service" {
  source = "../../../modules/service-${module}"
  policy = file("\${path.module}/policy.json")
}
`;
  const variable = (k: number): string => `variable "input_${n}_${k}" {\n  type    = string\n  default = "none"\n}\n`;
  return [
    [`${dir}/backend.tf`, backend],
    [`${dir}/main.tf`, call + repeat(6, (k) => bucket(`root_${n}_${k}`))],
    [`${dir}/variables.tf`, repeat(5, variable)],
    [`${dir}/policy.json`, "{}"],
  ];
}

function bucket(name: string): string {
  return `
resource "google_storage_bucket" "${name}" {
  name     = "\${var.project}-${name}"
  location = var.is_global ? "EU" : "europe-west1"
  labels   = merge(var.labels, { team = "platform" })

  versioning {
    enabled = true
  }
}
`;
}

function repeat(count: number, make: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => make(index)).join("\n");
}

if (import.meta.main) console.table([...measureDiscovery(), ...measureUnitDiscovery()]);
