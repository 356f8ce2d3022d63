import type { OperatorConfig } from "../../core/config/operator.ts";
import { readCall, splitUrl } from "../../core/egress/call.ts";
import { isGoogleApi } from "../../core/egress/google-calls.ts";
import { type Grantee, gcpBindingFor, type Scope, scopeOf } from "../../core/egress/grant.ts";
import type { Environment } from "../../core/config/environment.ts";
import { placesOf } from "../../core/egress/places.ts";
import type { GoogleAccess } from "../../core/model/cloud.ts";
import { routeGoogle } from "./endpoint.ts";
import { createReach } from "./reach.ts";
import { googleTokens, type TokenSource } from "./tokens.ts";

const tokensByEnvironment = new WeakMap<Environment, TokenSource>();

/** The plan identity of the root's binding, within that binding's scope. Undefined if the root has no binding. */
export function googleAccess(operator: OperatorConfig, grantee: Grantee, env: Environment): GoogleAccess | undefined {
  const binding = gcpBindingFor(operator, grantee);
  if (!binding) return undefined;
  const accounts = new Set([binding.plan_as ?? [], binding.apply_as ?? []].flat());
  const members = [...accounts].map((account) => `serviceAccount:${account}`);
  return { ...accessAs(binding.plan_as, scopeOf(binding), env), members };
}

/** The credentials of whoever runs the command. */
export function ownGoogleAccess(env: Environment): GoogleAccess {
  return accessAs(undefined, {}, env);
}

function accessAs(serviceAccount: string | undefined, scope: Scope, env: Environment): GoogleAccess {
  const tokens = tokensByEnvironment.get(env) ?? googleTokens(env);
  tokensByEnvironment.set(env, tokens);
  const reach = createReach(env);
  return {
    token: () => tokens(serviceAccount),
    route: (url) => routeGoogle(env, url),
    async reaches(url) {
      const parts = splitUrl(url);
      if (!parts || !isGoogleApi(parts.origin)) return false;
      const call = readCall({ ...parts, method: "GET", headers: { host: parts.origin.host } });
      if ("reason" in call) return false;
      return (await reach.refusal(scope, placesOf(call), await tokens(serviceAccount))) === undefined;
    },
    members: [],
  };
}
