import { maskValue } from "../../plan/mask.ts";
import { type Change, configAddress, writes } from "../../plan/plan.ts";
import { at, type Json, listAt, textAt } from "../../plan/value.ts";
import { clip } from "../../text/clip.ts";
import { counted, empty, md, type Text } from "../../text/text.ts";
import type { SummaryPart } from "../family.ts";
import { type Finding, finding } from "../finding.ts";
import type { PlanView } from "../view.ts";

/** Code that tofu runs, whose effects no plan shows. */
export function programs(view: PlanView): SummaryPart {
  const invocations = view.plan.invocations.map((name) => {
    const address = view.address({ address: name });
    return finding("action-invoked", address, md`**Runs code:** the apply invokes ${clip(address)}.`);
  });
  return { findings: [...provisioners(view), ...externalPrograms(view), ...invocations] };
}

function provisioners(view: PlanView): Finding[] {
  const changes = view.plan.changes.filter((change) => writes(change) && change.action !== "update" && !change.deposed);
  return [...Map.groupBy(changes, ({ address }) => configAddress(address))].flatMap(([address, instances]) =>
    listAt(view.blocks.get(address), "provisioners").map((provisioner) => {
      const subject =
        instances.length > 1 ? md`${counted(instances.length, "instance")} of ${clip(address)}` : clip(address);
      const type = clip(textAt(provisioner, "type") ?? "");
      const written = ["command", "inline", "script", "scripts"]
        .map((name) => at(provisioner, "expressions", name))
        .find(Boolean);
      const command = written
        ? commandText(maskValue(at(written, "constant_value") ?? null, [], view.mask), "; ")
        : empty;
      return finding(
        "provisioner",
        address,
        md`**Runs code** at apply${caveat(instances)}: a ${type} provisioner of ${subject}${command}`,
      );
    }),
  );
}

/** The plan does not say whether a provisioner has `when = destroy`. */
function caveat(instances: Change[]): Text {
  return instances.every(({ action }) => action === "delete") ? md`, if it is set to run on destroy` : empty;
}

/** One that ran while planning is in the prior state, and not among the changes. */
function externalPrograms(view: PlanView): Finding[] {
  const isExternal = ({ mode, type }: Pick<Change, "mode" | "type">): boolean => mode === "data" && type === "external";
  const ran = new Map(
    view.plan.prior
      .filter(isExternal)
      .map((resource) => [
        configAddress(resource.address),
        maskValue(resource.values, [resource.sensitive], view.mask),
      ]),
  );
  const deferred = new Map(
    view.plan.changes.filter(isExternal).map((change) => [configAddress(change.address), view.masked(change, "after")]),
  );
  return [...view.blocks]
    .filter(([, block]) => at(block, "mode") === "data" && at(block, "type") === "external")
    .filter(
      ([address, block]) =>
        ran.has(address) ||
        deferred.has(address) ||
        !(at(block, "count_expression") ?? at(block, "for_each_expression")),
    )
    .map(([address, block]) => {
      const written = maskValue(at(block, "expressions", "program", "constant_value") ?? null, [], view.mask);
      const program = at(deferred.get(address) ?? ran.get(address), "program") ?? written;
      const when = deferred.has(address) ? md`at apply` : md`in every plan, this one included`;
      return finding(
        "external-program",
        address,
        md`**Runs code** ${when}: ${clip(address)}${commandText(program, " ")}`,
      );
    });
}

function commandText(command: Json, separator: string): Text {
  const quoted = (word: string): string => (separator === " " && /\s/.test(word) ? JSON.stringify(word) : word);
  const words = [command].flat().filter((word) => typeof word === "string");
  return words.length > 0
    ? md` runs ${clip(words.map(quoted).join(separator).trim())}.`
    : md` runs a command that is computed.`;
}
