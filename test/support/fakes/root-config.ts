import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { readBody } from "./hcl-blocks.ts";

/** A mistake in the root, which tofu would report as a diagnostic. Anything else thrown is beyond the fake. */
export class Mistake extends Error {}

const knownBlocks = /^(terraform|variable|locals|output|resource terraform_data|data terraform_remote_state)\b/;

export const locationOf = ({ bucket, prefix = "" }, workspace = "default") =>
  `gs://${bucket}${posix.join("/", prefix, `${workspace}.tfstate`)}`;

/** A root's blocks, and where it keeps its state. */
export function readRoot({ treeDir, root }) {
  const names = readdirSync(join(treeDir, root.dir)).sort();
  const read = (name) => readFileSync(join(treeDir, root.dir, name), "utf8");
  const blocks = names.filter((name) => name.endsWith(".tf")).flatMap((name) => readBody(read(name)).blocks);
  const unknown = blocks.map(({ type, labels }) => [type, ...labels].join(" ")).find((it) => !knownBlocks.test(it));
  if (unknown) throw new Error(`The fake runner does not know the block ${unknown}.`);
  const all = (type, among = blocks) => among.filter((block) => block.type === type);

  const [backend] = all("terraform").flatMap((block) => all("backend", block.blocks));
  if ((backend && backend.labels[0] !== "gcs") || root.backendConfig.length > 0)
    throw new Error("The fake runner knows only a gcs backend that is written out in full.");
  const { bucket, prefix } = backend?.attributes ?? {};
  const varFiles = [...names.filter((name) => /^terraform\.tfvars$|\.auto\.tfvars$/.test(name)), ...root.varFiles];
  const given = Object.assign({}, ...varFiles.map((name) => readBody(read(name)).attributes));
  const lockFile = names.includes(".terraform.lock.hcl") ? read(".terraform.lock.hcl") : "";
  return {
    all,
    given,
    lockFile,
    providers: Object.fromEntries(
      readBody(lockFile).blocks.map((it) => [it.labels[0], it.attributes.version.valueWith()]),
    ),
    location: backend && locationOf({ bucket: bucket.valueWith(), prefix: prefix?.valueWith() }, root.workspace),
  };
}

/** What the root asks for, with every expression worked out. `stateAt` gives other roots' states. */
export function evaluate({ all, given }, stateAt) {
  const variables = Object.fromEntries(
    all("variable").map(({ labels: [name], attributes }) => {
      const expression = given[name] ?? attributes.default;
      if (!expression) throw new Mistake("No value for required variable");
      return [name, expression.valueWith()];
    }),
  );

  function lookUp(reference) {
    const [kind, name, label, , output] = reference.split(".");
    if (kind === "var" && name in variables) return variables[name];
    if (kind === "var") throw new Mistake("Reference to undeclared input variable");
    if (kind !== "data") throw new Error(`The fake runner cannot work out ${reference}.`);
    const { config, defaults } = all("data").find(({ labels }) => labels[1] === label).attributes;
    return stateAt(locationOf(config.valueWith(lookUp))).outputs[output] ?? defaults?.valueWith(lookUp)[output];
  }

  for (const { attributes } of all("locals")) for (const local of Object.values(attributes)) local.valueWith(lookUp);
  const resources = all("resource").map(({ labels: [, name], attributes, blocks }) => {
    const { input, depends_on, ...others } = attributes;
    if (Object.keys(others).length > 0 || blocks.some(({ labels }) => labels[0] !== "local-exec"))
      throw new Error(`terraform_data.${name} has more than the fake runner knows.`);
    const commands = blocks.map((block) => block.attributes.command);
    return {
      name,
      input: input?.valueWith(lookUp) ?? null,
      after: depends_on?.references ?? [],
      commands: commands.map((command) => command.valueWith(lookUp)),
      written: { input, commands },
    };
  });
  const outputs = all("output").map(({ labels: [name], attributes }) => [name, attributes.value.valueWith(lookUp)]);
  return { variables, resources, outputs: Object.fromEntries(outputs) };
}
