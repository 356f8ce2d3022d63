import type { Text } from "../../core/text/text.ts";

/** leadline or its machine kept a root's apply from starting, and did so again on a second try. */
export class OurFault extends Error {
  readonly reason: Text;

  constructor(reason: Text) {
    super(reason.plain);
    this.reason = reason;
  }
}
