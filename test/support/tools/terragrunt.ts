import { findProgram } from "../../../src/adapters/tools/programs.ts";

export const terragrunt = await findProgram("terragrunt");
