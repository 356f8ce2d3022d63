import type { AgentOptions } from "node:https";
import type { Environment } from "../core/config/environment.ts";
import { parseEndpoint } from "../core/config/hosts.ts";
import { isBypassed, outboundProxy } from "../core/egress/outbound.ts";
import { md } from "../core/text/text.ts";
import { UserError } from "../core/text/user-error.ts";
import { http } from "./proxy/http.ts";

/** Sends git, and this thread's `fetch` and libraries, through HTTPS_PROXY. Plain HTTP stays direct. */
export function useOutboundProxy(env: Environment = process.env): void {
  const proxy = outboundProxy(env);
  if (!proxy) return;
  if (!http.setGlobalProxyFromEnv) {
    throw new UserError(md`${"HTTPS_PROXY"} needs Node 24.14 or later.`, { next: md`Upgrade Node.` });
  }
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
  const [proxy, endpoint] = [outboundProxy(env), parseEndpoint(url.host, 443)];
  return proxy && endpoint && !isBypassed(proxy, endpoint) ? { proxyEnv: { HTTPS_PROXY: proxy.url.href } } : {};
}
