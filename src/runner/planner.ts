import { LRUCache } from "lru-cache";
import type { Authority } from "../adapters/proxy/authority.ts";
import type { Runner } from "../ports/runner.ts";
import type { Answers, Failed, RunnerPlanRequest } from "./messages.ts";
import type { Pool } from "./pool.ts";
import { withSecondTry } from "./retry.ts";

/** Plans with a shared provider where that may work, and otherwise in tofu's usual way. */
export function planner(pool: Pool, takeAuthority: () => Promise<Authority>): Runner["plan"] {
  // Only spares these roots a first try that would be thrown away.
  const plainRoots = new LRUCache<string, true>({ max: 10_000, ttl: 86_400_000 });

  return async function plan(request, { signal } = {}) {
    const { grantee, root } = request.target;
    const key = `${grantee.repo} ${root.name}`;
    const answer = await tryPlan(
      pool,
      { ...request, isPlain: plainRoots.has(key), authority: await takeAuthority() },
      signal,
    );
    if (answer.state !== "unconfirmed") return answer.state === "failed" ? { calls: [], ...answer } : answer;
    plainRoots.set(key, true);
    // In a new sandbox, so that no file which the first try wrote can change the plan.
    return plan(request, { signal });
  };
}

async function tryPlan(
  pool: Pool,
  request: RunnerPlanRequest,
  signal: AbortSignal | undefined,
): Promise<Answers["plan"] | Failed> {
  if (signal?.aborted) return { state: "cancelled" };
  return withSecondTry(pool, async (runner) => {
    const interrupt = (): void => runner.interrupt();
    signal?.addEventListener("abort", interrupt);
    const answer = await runner.ask({ kind: "plan", ...request });
    signal?.removeEventListener("abort", interrupt);
    return signal?.aborted ? { state: "cancelled" } : answer;
  });
}
