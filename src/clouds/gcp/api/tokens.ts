import type { AuthClient } from "google-auth-library";
import pTimeout from "p-timeout";
import { z } from "zod";
import { type Expiring, renewing } from "../../../adapters/renewal.ts";
import { startStopwatch } from "../../../adapters/stopwatch.ts";
import type { Environment } from "../../../core/config/environment.ts";
import { parseJson } from "../../../core/text/json.ts";
import { md, prose } from "../../../core/text/text.ts";
import { messageOf, UserError } from "../../../core/text/user-error.ts";
import { callGoogle, routeGoogle } from "./endpoint.ts";

/** A token of this service account, or of the server's own identity. A UserError will not pass by itself. */
export type TokenSource = (serviceAccount?: string) => Promise<string>;

const scopes = ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"];
const maxSignInMs = 30_000;

const minted = z.object({ accessToken: z.string().min(1), expireTime: z.iso.datetime({ offset: true }) });
const googleError = z.object({ error: z.object({ message: z.string() }) });

export function googleTokens(env: Environment): TokenSource {
  const ownToken = ownTokens(env);
  const accounts = new Map<string, () => Promise<string>>();
  return (account) => {
    if (account === undefined) return ownToken();
    const token = accounts.get(account) ?? renewing(async () => impersonate(env, account, await ownToken()));
    accounts.set(account, token);
    return token();
  };
}

function ownTokens(env: Environment): () => Promise<string> {
  let client: AuthClient | undefined;

  /** Its library has no deadline, and would give every later caller the request that hangs. */
  function giveUp(): never {
    client = undefined;
    throw new Error(`Google gave no token within ${maxSignInMs / 1000} s`);
  }

  async function signIn(): Promise<string> {
    client ??= await defaultClient(env);
    // The client keeps its token and renews it in time. Its errors hold its requests, so they are not kept as a cause.
    const { token } = await client.getAccessToken().catch((error: unknown) => {
      const status = z.object({ status: z.number() }).safeParse(error).data?.status;
      if (status === undefined || status === 429 || status >= 500) throw new Error(messageOf(error));
      throw noCredentials(messageOf(error));
    });
    if (!token) throw noCredentials("Google sent no token");
    return token;
  }

  return async () => {
    if (env.GOOGLE_OAUTH_ACCESS_TOKEN) return env.GOOGLE_OAUTH_ACCESS_TOKEN.trim();
    return pTimeout(signIn(), { milliseconds: maxSignInMs, fallback: giveUp });
  };
}

async function defaultClient(env: Environment): Promise<AuthClient> {
  const { GoogleAuth, gaxios } = await import("google-auth-library");
  // It would send plain HTTP to HTTPS_PROXY too, and so ask the proxy's machine for the server's identity.
  const noProxy = [/^http:/];
  gaxios.instance.defaults.noProxy = noProxy;
  // It finds the credentials by this process's own variables. Given a project, it does not run gcloud to find one.
  const client = await new GoogleAuth({ scopes, projectId: "-" }).getClient().catch((error: unknown) => {
    // A parser's message quotes the key file.
    throw noCredentials(/\bJSON\b/.test(messageOf(error)) ? "the key file is not valid" : messageOf(error));
  });
  client.transporter.defaults.noProxy = noProxy;
  client.transporter.interceptors.request.add({
    resolved: (request) => {
      const url = new URL(request.url);
      if (!url.hostname.endsWith(".googleapis.com")) return Promise.resolve(request);
      return Promise.resolve({ ...request, url: new URL(routeGoogle(env, url.href)) });
    },
  });
  return client;
}

async function impersonate(env: Environment, account: string, token: string): Promise<Expiring<string>> {
  const url = `https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/${account}:generateAccessToken`;
  const body = { scope: scopes, lifetime: "3600s" };
  const elapsedMs = startStopwatch();
  const { status, text, date } = await callGoogle(env, { method: "POST", url, token, body });
  const reply = status === 200 ? parseJson(text, minted) : undefined;
  if (reply) {
    const lifeMs = Date.parse(reply.expireTime) - (Date.parse(date ?? "") || Date.now());
    return { value: reply.accessToken, leftMs: () => lifeMs - elapsedMs() };
  }
  const detail = parseJson(text, googleError)?.error.message ?? `Google answered ${status}`;
  throw new UserError(md`The server may not act as ${account}: ${prose(detail.replace(/\.$/, ""))}.`, {
    next: md`Give the server's own identity ${"roles/iam.serviceAccountTokenCreator"} on that account.`,
  });
}

function noCredentials(detail: string): UserError {
  return new UserError(md`No Google credentials could be used: ${prose(detail.split(/\.(\s|$)/)[0] ?? "")}.`, {
    next: md`Set ${"GOOGLE_APPLICATION_CREDENTIALS"} or ${"GOOGLE_OAUTH_ACCESS_TOKEN"}, or run with a Google identity attached.`,
  });
}
