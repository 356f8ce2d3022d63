import type { AgentOptions } from "node:https";
import type { Environment } from "../core/config/environment.ts";
import { parseEndpoint } from "../core/config/hosts.ts";
import { type Diagnosis, ok, warning } from "../core/diagnosis/diagnosis.ts";
import { isBypassed, type OutboundProxy, outboundProxy, writtenProxy } from "../core/egress/outbound.ts";
import { md } from "../core/text/text.ts";
import { http } from "./proxy/http.ts";

const canNodeUseIt = "setGlobalProxyFromEnv" in http;

export function usableProxy(env: Environment): OutboundProxy | undefined {
  return canNodeUseIt ? outboundProxy(env) : undefined;
}

/** Undefined if no proxy is asked for. The value is a secret, and is not shown. */
export function examineOutboundProxy(env: Environment): Diagnosis | undefined {
  if (!writtenProxy(env)) return undefined;
  const direct = md`So GitHub's API, clusters, downloads and a sandbox's hosts are called directly.`;
  if (!outboundProxy(env)) {
    const fix = md`Write it as ${"http://USER:PASSWORD@HOST:PORT"}, with any special character of the password percent-encoded.`;
    return warning("proxy", md`${"HTTPS_PROXY"} is not the address of an HTTP or HTTPS proxy. ${direct}`, fix);
  }
  if (!canNodeUseIt) return warning("proxy", md`${"HTTPS_PROXY"} needs Node 24.14. ${direct}`, md`Upgrade Node.`);
  return ok(
    "proxy",
    md`HTTPS leaves through ${"HTTPS_PROXY"}, also to private hosts, unless ${"NO_PROXY"} lists them.`,
  );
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
