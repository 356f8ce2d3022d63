import { Agent } from "node:https";
import { getCACertificates } from "node:tls";
import { gaxios } from "google-auth-library";
import { z } from "zod";
import { messageOf } from "../../core/text/user-error.ts";
import type { CallOptions, KubeClient, KubeList, KubeReply, ListOptions } from "../../ports/kube.ts";
import { proxyOptionsFor } from "../outbound.ts";

/** Where a cluster is and how to sign in, as its cloud tells. */
export type KubernetesApi = {
  /** Where it may answer, best first. */
  endpoints: { kind: "dns" | "ip" | "api"; host: string }[];
  caPem: string;
  token(): Promise<string>;
  /** Where a call really goes. */
  route(url: URL): URL;
};

type Endpoint = KubernetesApi["endpoints"][number] & { agent: Agent };
type Request = CallOptions & { method: "GET" | "PATCH" | "POST"; target: string; body?: object; type?: string };
type Send = (request: Request) => Promise<gaxios.GaxiosResponse<unknown>>;

// A private cluster drops packets and never refuses, so the wait is short.
const callTimeoutMs = 5000;
const itemsPerPage = 250;
const maxPages = 500;
const maxPageBytes = 64 * 2 ** 20;

const statusReply = z.object({ message: z.string() });

/** Makes no call yet. It uses the first endpoint that answers, and keeps to that one. */
export function kubeClient(api: KubernetesApi): KubeClient {
  const all = api.endpoints.map(({ kind, host }): Endpoint => {
    // A DNS endpoint has a public certificate. At any other, only the cluster's own CA may vouch for a server.
    const ca = kind === "dns" ? [...getCACertificates(), api.caPem] : [api.caPem];
    const url = URL.parse(`https://${host}`);
    const onward = url && proxyOptionsFor(process.env, api.route(url));
    return { kind, host, agent: new Agent({ ca, keepAlive: true, ...onward }) };
  });
  let endpoints = all;

  const send: Send = async (request) => {
    const failures: string[] = [];
    for (const endpoint of endpoints) {
      try {
        const reply = await call(api, endpoint, request);
        if (reply.ok) endpoints = [endpoint];
        return reply;
      } catch (error) {
        failures.push(`its ${endpoint.kind.toUpperCase()} endpoint ${failureOf(error)}`);
      }
    }
    throw new Error(failures.join(", and ") || "it has no endpoint that is open to leadline");
  };
  const write = async (request: Request): Promise<KubeReply> => {
    const { status, data } = await send(request);
    return { status, message: statusReply.safeParse(data).data?.message ?? "" };
  };

  return {
    list: (path, item, options = {}) => listPages(send, path, item, options),
    patch: (target, body, options) =>
      write({ ...options, method: "PATCH", target, body, type: "application/merge-patch+json" }),
    evict({ namespace, name, uid }, options) {
      const target = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(name)}/eviction`;
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name } };
      const body = { ...eviction, deleteOptions: { preconditions: { uid } } };
      return write({ ...options, method: "POST", target, body });
    },
    [Symbol.dispose]: () => all.forEach(({ agent }) => agent.destroy()),
  };
}

async function listPages<T>(
  send: Send,
  path: string,
  item: z.ZodType<T>,
  { signal, maxItems = Infinity, ...selectors }: ListOptions,
): Promise<KubeList<T>> {
  const kind = path.slice(path.lastIndexOf("/") + 1);
  const pageSchema = z.object({ items: z.array(item), metadata: z.object({ continue: z.string().optional() }) });
  const query = new URLSearchParams({ ...selectors, limit: String(itemsPerPage) });
  const items: T[] = [];
  for (let count = 0; count < maxPages; count++) {
    const reply = await send({ method: "GET", target: `${path}?${query.toString()}`, signal });
    const page = pageSchema.safeParse(reply.data).data;
    if (!page) throw new Error(`it did not answer with a list of ${kind}`);
    items.push(...page.items);
    if (items.length > maxItems) throw new Error(`it has more than ${maxItems.toLocaleString("en")} ${kind}`);
    if (!page.metadata.continue) return { items, nowMs: Date.parse(reply.headers.get("date") ?? "") };
    query.set("continue", page.metadata.continue);
  }
  throw new Error(`its list of ${kind} does not end`);
}

async function call(api: KubernetesApi, { host, agent }: Endpoint, request: Request): ReturnType<Send> {
  const { method, target, body, type = "application/json", signal } = request;
  const url = api.route(new URL(target, `https://${host}`));
  const headers = { authorization: `Bearer ${await api.token()}`, ...(body && { "content-type": type }) };
  const timeout = AbortSignal.timeout(callTimeoutMs);
  return gaxios.request<unknown>({
    url,
    method,
    headers,
    body: body && JSON.stringify(body),
    ...(url.protocol === "https:" ? { agent } : { noProxy: [url] }),
    redirect: "error",
    // A busy API server answers a read with 429. To a write, every status is an answer that the caller judges.
    ...(method === "GET" ? { retryConfig: { retry: 3, noResponseRetries: 0 } } : { validateStatus: () => true }),
    responseType: "json",
    maxContentLength: maxPageBytes,
    signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
  });
}

function failureOf(error: unknown): string {
  if (!(error instanceof gaxios.GaxiosError)) return `failed: ${messageOf(error)}`;
  if (error.status !== undefined) return `answered ${error.status}`;
  return error.config.signal?.aborted ? "did not answer in time" : `cannot be reached (${error.code ?? "no reply"})`;
}
