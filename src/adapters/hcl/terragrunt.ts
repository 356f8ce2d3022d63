import { emptyHclFile, type HclFile } from "../../core/roots/hcl-file.ts";
import { isTooDeep } from "./native.ts";
import type { WithSyntax } from "./parser.ts";
import { partsOf, templatesOf } from "./templates.ts";

/** Reads a file that may be Terragrunt's. Any of its strings can be a path, so all are kept as mentions. */
export function readTerragrunt(text: string, withSyntax: WithSyntax): HclFile {
  const isTerragrunt = /^\s*(?:inputs\s*=|(?:locals|include|remote_state|generate|dependency|terraform)\b)/m.test(text);
  const file = { ...emptyHclFile(), isTerragrunt };
  const isRead =
    !isTooDeep(text) &&
    withSyntax(text, (top) => {
      const strings = top.descendantsOfType(["string_lit", "quoted_template", "function_call"]);
      file.mentions = [...new Set(strings.flatMap((node) => templatesOf(node)))];
      const sources = top.descendantsOfType("attribute").filter((node) => node.firstNamedChild?.text === "source");
      file.calls = sources.map((node) => ({ name: "source", sources: templatesOf(partsOf(node).at(-1)) }));
      for (const block of top.descendantsOfType("block").filter((node) => node.firstNamedChild?.text === "locals")) {
        for (const attribute of partsOf(partsOf(block).find(({ type }) => type === "body"))) {
          file.locals.push([attribute.firstNamedChild?.text ?? "", templatesOf(partsOf(attribute).at(-1))]);
        }
      }
      return !top.hasError;
    });
  // The JSON form, or a typo: whatever stands between two quotes will do.
  if (!isRead) file.mentions = text.replace(/\$\{[^{}]*\}/g, () => "${}").split(/["\n]/);
  return file;
}
