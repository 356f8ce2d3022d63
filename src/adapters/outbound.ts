import type { AgentOptions } from "node:https";
import type { Environment } from "../core/config/environment.ts";
import { parseEndpoint } from "../core/config/hosts.ts";
import type { Diagnosis } from "../core/diagnosis/diagnosis.ts";
import { isBypassed, judgeOutboundProxy, type OutboundProxy, outboundProxy } from "../core/egress/outbound.ts";
import { http } from "./proxy/http.ts";

const canNodeUseIt = "setGlobalProxyFromEnv" in http;

export function usableProxy(env: Environment): OutboundProxy | undefined {
  return canNodeUseIt ? outboundProxy(env) : undefined;
}

export function examineOutboundProxy(env: Environment): Diagnosis | undefined {
  return judgeOutboundProxy(env, canNodeUseIt);
}

/** Sends git, and this thread's `fetch` and libraries, through HTTPS_PROXY. Plain HTTP stays direct. */
export function useOutboundProxy(env: Environment = process.env): void {
  const proxy = usableProxy(env);
  if (!proxy) return;
  // git and the libraries read these themselves, each in its own way. They all agree on this spelling.
  const url = proxy.bypass.includes("*") ? "" : proxy.url.href;
  const bypass = proxy.bypass.flatMap((entry) =>
    /^[\w.:-]*[a-z][\w.:-]*$/.test(entry) ? [entry, `.${entry}`] : [entry],
  );
  const variables = { HTTPS_PROXY: url, https_proxy: url, NO_PROXY: bypass.join(), no_proxy: bypass.join() };
  Object.assign(process.env, variables);
  // Node's `fetch` falls back on these, whatever it is given.
  const plain = Object.entries(process.env).filter(([name]) => /^http_proxy$/i.test(name));
  for (const [name] of plain) process.env[name] = "";
  http.setGlobalProxyFromEnv(variables);
  Object.assign(process.env, Object.fromEntries(plain));
}

/** For an HTTPS agent of one's own, which Node would not send through the proxy. */
export function proxyOptionsFor(env: Environment, url: URL): AgentOptions {
  const [proxy, endpoint] = [usableProxy(env), parseEndpoint(url.host, 443)];
  return proxy && endpoint && !isBypassed(proxy, endpoint) ? { proxyEnv: { HTTPS_PROXY: proxy.url.href } } : {};
}
