import type { Flaw } from "../hcl-file.ts";

/** An expression of HCL. An operator is a call, and so is whatever else only needs its parts looked at. */
export type Expression =
  | { is: "literal"; value: string | number | boolean | null }
  | { is: "text"; parts: Expression[] }
  | { is: "name"; name: string }
  | { is: "get"; from: Expression; key: Expression }
  | { is: "call"; name: string; parts: Expression[] }
  | { is: "list"; parts: Expression[] }
  | { is: "object"; entries: [key: Expression, value: Expression][] }
  /** `parts` are its results and its condition. `isPlain`: it makes a list, and drops no item. */
  | { is: "for"; names: string[]; over: Expression; parts: Expression[]; isPlain: boolean };

export type Body = { attributes: [name: string, value: Expression][]; blocks: Block[] };
export type Block = Body & { type: string; label: string };

/** With a `flaw`, it holds what could still be made out, and `strings` has whatever stands between two quotes. */
export type TerragruntFile = Body & { flaw?: Flaw; strings?: string[] };

export function attributeOf(body: Body | undefined, name: string): Expression | undefined {
  return body?.attributes.find(([key]) => key === name)?.[1];
}

export function blocksOf({ blocks }: Body, type: string): Block[] {
  return blocks.filter((block) => block.type === type);
}

/** Other tools have `.hcl` files too. */
export function isTerragrunts({ attributes, blocks, flaw }: TerragruntFile): boolean {
  const names = [...attributes.map(([name]) => name), ...blocks.map(({ type }) => type)];
  const own = /^(inputs|locals|include|remote_state|generate|dependency|dependencies|terraform|unit|stack)$/;
  return flaw !== undefined || names.some((name) => own.test(name));
}
