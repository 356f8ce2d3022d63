// Terragrunt is given this script for tofu. It notes how `init` and `plan` were called, and runs neither.
import { z } from "zod";
import type { Engine } from "../../core/model/root.ts";
import { leaves } from "../../core/plan/secrets.ts";
import type { Json } from "../../core/plan/value.ts";
import { parseJson } from "../../core/text/json.ts";
import type { Workshop } from "../../ports/driver.ts";

export type Call = { args: string[]; env: Record<string, string> };

/** `nullVariables` is the content of a file that Terragrunt removes as soon as the plan has ended. */
export type Calls = { dir: string; init: Call | undefined; plan: Call; nullVariables: string | undefined };

export const nullVariablesFile = ".terragrunt-null-vars.auto.tfvars.json";

/** In bash, since other shells drop a variable such as `TF_VAR_api-token`. */
export function shim({ own, engine: tofu }: Workshop["paths"], { kind, version }: Engine): string {
  return `#!/usr/bin/env bash
# Each folder has notes of its own, since Terragrunt also calls this for dependencies.
notes() { mkdir -p "${own}/calls/$(pwd -P | sha256sum | cut -c-16)" && echo "$_"; }
shopt -s extglob
case $1 in
  -version | --version) echo "${kind === "tofu" ? "OpenTofu" : "Terraform"} v${version}" ;;
  init | plan)
    at=$(notes)
    printf '%s\\0' "$@" >"$at/$1.args"
    env -0 >"$at/$1.env"
    pwd -P >"$at/dir"
    if [ -e ${nullVariablesFile} ]; then cp ${nullVariablesFile} "$at/nulls"; fi ;;
  output)
    at=$(notes)
    init=(init)
    if [ -e "$at/init.args" ]; then mapfile -d '' init <"$at/init.args"; fi
    # Terragrunt may start three times for one plan, and a state is read only once.
    # A folder that is named by a number is a scratch one, and holds nothing but the backend.
    key=$({ echo "\${PWD%/+([0-9])} \${init[*]} $*"; cat ./*.tf ./*.tofu ./*.json; env | grep -E '^(TF|AWS)_' | sort; } 2>/dev/null | sha256sum)
    outputs=${own}/outputs/\${key::32}
    if [ ! -e "$outputs" ]; then
      # Outputs need no provider and no module. tofu records the backend before it misses them, and terraform may not.
      rm -f .terraform.lock.hcl
      mkdir -p ${own}/outputs /tmp/no-plugins
      init+=(-input=false -no-color)
      ${tofu} "\${init[@]}" -get=false -plugin-dir=/tmp/no-plugins >/dev/null 2>&1
      { [ -e .terraform/terraform.tfstate ] || ${tofu} "\${init[@]}"; } >"$at/log" 2>&1 &&
        ${tofu} "$@" -no-color >"$at/found" 2>"$at/log" || {
        # The gcs backend locks a state that does not exist, in order to create it. The proxy turns that down.
        if tr -d '\\n' <"$at/log" | grep -q 'tflock".*412'; then echo '{}' >"$at/found"; else cat "$at/log" >&2; exit 1; fi
      }
      mv "$at/found" "$outputs"
    fi
    cat "$outputs" ;;
  # The rest is for hooks, which expect that init has run.
  validate | providers) ${tofu} init -input=false -no-color -backend=false >&2 && exec ${tofu} "$@" ;;
  *) exec ${tofu} "$@" ;;
esac
`;
}

/** From the files in the driver's own folder. One for each folder in which a plan was asked for. */
export function plansIn(files: ReadonlyMap<string, string>): Calls[] {
  const folders = [...files.keys()].flatMap((path) => /^(calls\/\w+\/)plan\.args$/.exec(path)?.[1] ?? []);
  return folders.map((folder) => {
    const items = (name: string): string[] => (files.get(folder + name) ?? "").split("\0").slice(0, -1);
    const call = (command: string): Call => ({
      args: items(`${command}.args`).slice(1),
      env: Object.fromEntries(items(`${command}.env`).map(nameAndValue)),
    });
    return {
      dir: (files.get(`${folder}dir`) ?? "").trimEnd(),
      init: files.has(`${folder}init.args`) ? call("init") : undefined,
      plan: call("plan"),
      nullVariables: files.get(`${folder}nulls`),
    };
  });
}

const outputsSchema = z.record(z.string(), z.object({ sensitive: z.boolean(), value: z.custom<Json>() }));

/** Terragrunt passes a dependency's sensitive output on as a plain value. */
export function sensitiveOutputsIn(files: ReadonlyMap<string, string>): string[] {
  return [...files]
    .filter(([path]) => path.startsWith("outputs/"))
    .flatMap(([, text]) => Object.values(parseJson(text, outputsSchema) ?? {}))
    .flatMap(({ sensitive, value }) => (sensitive ? leaves(value) : []));
}

function nameAndValue(entry: string): [string, string] {
  const at = entry.indexOf("=");
  return [entry.slice(0, at), entry.slice(at + 1)];
}
