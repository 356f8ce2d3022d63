import { parse } from "yaml";
import { z } from "zod";
import { commands } from "../../commands/index.ts";
import type { Route } from "../../server/http.ts";
import { readDelivery } from "./signature.ts";
import type { Receiver } from "../../server/webhooks.ts";

/** Tokens by `org/repo`, `org` or `*`. */
type ProwSecrets = Map<string, string[]>;

const tokenFile = z.record(z.string(), z.array(z.object({ value: z.coerce.string().min(1) })));
const withRepository = z.object({ repository: z.object({ full_name: z.string() }) });

const events = ["issue_comment", "pull_request", "pull_request_review", "push"];

/** leadline as an external plugin. Prow forwards GitHub's request as it is, signed with Prow's own secret. */
export function prowRoutes(secret: string | undefined, receive: Receiver): Route[] {
  const secrets = secret?.trim() ? readSecrets(secret) : undefined;
  const help = { status: 200, body: JSON.stringify(pluginHelp()), headers: { "content-type": "application/json" } };
  return [
    {
      method: "POST",
      path: "/prow",
      async answer(request) {
        if (!secrets) return { status: 404, body: "Set LEADLINE_PROW_SECRET to take events from Prow.\n" };
        const delivery = await readDelivery(request, [...secrets.values()].flat());
        if ("status" in delivery) return delivery;
        return receive(delivery, (payload) => tokensFor(payload, secrets).includes(delivery.secret));
      },
    },
    { method: "POST", path: "/prow/help", answer: () => help },
    { method: "GET", path: "/prow/help", answer: () => help },
  ];
}

/** Prow's secret is one token, or YAML that lists tokens by scope. */
function readSecrets(secret: string): ProwSecrets {
  const scoped = tokenFile.safeParse(asYaml(secret));
  if (!scoped.success) return new Map([["*", [secret.trim()]]]);
  return new Map(
    Object.entries(scoped.data).map(([scope, tokens]) => [scope.toLowerCase(), tokens.map(({ value }) => value)]),
  );
}

function asYaml(secret: string): unknown {
  try {
    return parse(secret, { logLevel: "silent", schema: "failsafe" });
  } catch {
    // A plain token may start with a character that YAML reserves, such as `*`.
    return undefined;
  }
}

/** As in Prow, only the narrowest scope that has tokens counts. */
function tokensFor(payload: unknown, secrets: ProwSecrets): string[] {
  const repo = withRepository.safeParse(payload).data?.repository.full_name.toLowerCase();
  if (repo === undefined) return [...secrets.values()].flat();
  return secrets.get(repo) ?? secrets.get(repo.replace(/\/.*/, "")) ?? secrets.get("*") ?? [];
}

function pluginHelp(): object {
  return {
    Description:
      "leadline plans infrastructure pull requests with OpenTofu, applies the plan that OWNERS approved, and verifies the result.",
    Config: {},
    Events: events,
    Commands: commands.map(({ usage, does }) => ({
      Usage: usage,
      Featured: /^\/(?:plan|apply)/.test(usage),
      Description: does,
      Examples: [usage.replace(/ \[.*/, "")],
      WhoCanUse: usage.startsWith("/waive")
        ? "An approver of the root."
        : "People in OWNERS, and those that trusted names in .github/leadline.yml.",
    })),
  };
}
