import { covers, envBindings } from "../../core/egress/grant.ts";
import { md } from "../../core/text/text.ts";
import { UserError } from "../../core/text/user-error.ts";
import type { Target } from "../../ports/runner.ts";
import type { Task } from "./task.ts";

/** The root's `env`. It may set nothing that is `taken`, nor what a binding of this root's or a cloud signs in with. */
export function fixedEnv(
  { target, setup, clouds }: Task & { target: Target },
  taken: readonly string[],
): Record<string, string> {
  const { env = {}, name: root } = target.root;
  const bound = envBindings(setup.operator)
    .filter((binding) => covers(binding, target.grantee))
    .flatMap(({ plan, apply }) => Object.keys({ ...plan, ...apply }));
  const barred = new Set([...taken, ...bound]);
  const clash = Object.keys(env).find((name) => barred.has(name) || signsIn(clouds, name));
  if (clash === undefined) return env;
  throw new UserError(md`The ${"env"} of ${root} sets ${clash}, which is the operator's to set.`, {
    next: md`Remove it on the default branch. Credentials come from the operator's bindings.`,
  });
}

/** Whether a cloud's clients sign in with this variable. */
export function signsIn(clouds: Task["clouds"], name: string): boolean {
  return clouds.some(
    ({ variables: { credentials, paths, reserved } }) =>
      [...credentials, ...paths].includes(name) || reserved?.test(name),
  );
}
