import { posix } from "node:path";

export const lockFile = ".terraform.lock.hcl";

/** In order of precedence. */
export const versionFiles = [
  { name: ".opentofu-version", kind: "tofu" },
  { name: ".terraform-version", kind: "terraform" },
] as const;

export const toolVersionsFile = ".tool-versions";
export const terragruntVersionFile = ".terragrunt-version";

/** A file that tofu loads as part of its directory's module. It skips hidden ones. */
export function isModuleFile(path: string): boolean {
  return /\.(tf|tofu)(\.json)?$/.test(path) && !posix.basename(path).startsWith(".");
}

export function isVarFile(path: string): boolean {
  return /\.tfvars(\.json)?$/.test(path);
}

export function isAutoVarFile(path: string): boolean {
  return /(^terraform|\.auto)\.tfvars(\.json)?$/.test(posix.basename(path));
}

/** A file that someone would expect a plan for. */
export function isHcl(path: string): boolean {
  const name = posix.basename(path);
  return isModuleFile(name) || isSettingsFile(name) || name === lockFile || isTerragruntUnit(name);
}

/** A file that tofu takes as `-var-file` or `-backend-config`. */
export function isSettingsFile(path: string): boolean {
  return isVarFile(path) || /\.tfbackend$|(^|[/._-])backend([._-][^/]*)?\.(hcl|conf|config)$/.test(path);
}

/** The file that makes its directory a Terragrunt unit or stack. */
export function isTerragruntUnit(path: string): boolean {
  return /(^|\/)terragrunt(\.stack)?\.hcl(\.json)?$/.test(path);
}

/** HCL whose name does not show it to be another tool's. */
export function mayBeTerragrunt(path: string): boolean {
  const isAnotherTools = /(^|\/)(\.|docker-bake)[^/]*$|\.(pkr|pkrvars|nomad|tm|tftest|tofutest|tfmock)\.hcl$/.test(
    path,
  );
  return isTerragruntUnit(path) || (path.endsWith(".hcl") && !isAnotherTools);
}

/** Whether its name or a folder's says that it is only there to be read or tested with. */
export function isSample(path: string): boolean {
  const isInFolder = /(^|\/)(examples?|samples?|docs|tests|fixtures|testdata)\//i.test(path);
  return isInFolder || /(^|[._-])(example|sample|template)[._-]/i.test(posix.basename(path));
}

/** Settings that a script or a config may read. Those of well-known tools are left out. */
export function isData(path: string): boolean {
  const isAnotherTools =
    /(^|\/)(\.(?!env$)|(atlantis|package|package-lock|tsconfig|renovate|mise|Cargo|pyproject)\.)/.test(path);
  return (
    /\.(hcl|tfvars|json|ya?ml|toml|env|ini|csv)$/.test(path) &&
    !isAnotherTools &&
    !isModuleFile(path) &&
    !isTerragruntUnit(path)
  );
}

export function isForPeople(path: string): boolean {
  return /^(README(\..*)?|LICENSE|(CODE)?OWNERS(_ALIASES)?|\.gitignore|.*\.md)$/i.test(posix.basename(path));
}

/** What `tofu init` or Terragrunt downloaded, in a working folder or committed by mistake. */
export function isDownloaded(path: string): boolean {
  return /(^|\/)\.(terraform|terragrunt-cache)\//.test(path);
}
