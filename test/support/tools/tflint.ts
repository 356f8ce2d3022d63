import { findProgram } from "../../../src/adapters/tools/programs.ts";

export const tflint = await findProgram("tflint");
