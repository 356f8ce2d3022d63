import type { Command } from "../model/command.ts";
import { md, type Text } from "../text/text.ts";

/** A command as a person would type it, such as `/apply-pool workers-001`. */
export function typedCommand(command: Command): Text {
  if (command.name === "invalid" || command.name === "hint") return md`Command`;
  if (command.name === "status") return md`${"/leadline status"}`;
  const roots = command.roots?.map((root) => ("name" in root ? root.name : root.dir)) ?? [];
  const words = [`/${command.name}`, ...roots, ...(command.pools ?? [])];
  const replacements = (command.replace ?? []).slice(0, 3).map((address) => `--replace ${address}`);
  const flags = [
    ...replacements,
    ...(command.resets ? ["--reset"] : []),
    ...(command.drains ? ["--drain"] : []),
    ...(command.waits ? ["--when-ready"] : []),
  ];
  return md`${[words.join(" ").slice(0, 200), ...flags].join(" ")}`;
}
