import { parseEngine } from "../../adapters/tofu/engine.ts";
import type { Engine } from "../../core/model/root.ts";
import { md, prose } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import { capture } from "./capture.ts";
import type { Task } from "./task.ts";

/** Asks each program what it is, inside the sandbox, which shows that both work. */
export async function findEngines(task: Task, paths: readonly string[]): Promise<Engine[]> {
  const engines: Engine[] = [];
  for (const path of paths) {
    const step = { program: path, args: ["version"], cwd: "/tmp", mounts: [], env: { CHECKPOINT_DISABLE: "1" } };
    const { stdout, stderr } = await capture(task, { ...step, hasNetwork: false });
    const engine = parseEngine(path, stdout.toString());
    if (!engine) {
      const said = prose((stderr || stdout.toString() || "nothing").slice(0, 300));
      throw new UserError(md`In the sandbox, ${path} did not answer as tofu or terraform would. It said: ${said}`, {
        next: md`Use the executable itself, not a version manager's script, and let every user run it.`,
      });
    }
    engines.push(engine);
  }
  return engines;
}
