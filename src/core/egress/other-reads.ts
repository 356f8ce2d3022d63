import { z } from "zod";
import { type Call, hasSafeMethod } from "./call.ts";
import type { SandboxGrant } from "./grant.ts";
import { authorityOf, parsePlace } from "../config/hosts.ts";
import { parseJson } from "../text/json.ts";

type NamedPosts = SandboxGrant["posts"];
type PostKey = "read_posts" | "graphql_posts";

/** No id or extension, by which a server could look up an operation that the body does not show. */
const graphqlRequest = z.strictObject({
  query: z.string(),
  variables: z.unknown().optional(),
  operationName: z.string().nullish(),
});

/** Whether a call to a host that no broker takes only reads. Its method decides, but for protocols that read by POST. */
export function isOtherRead(call: Call, body = "", named?: NamedPosts): boolean {
  if (isNamed(call, named, "read_posts")) return true;
  if (call.origin.host.endsWith(".amazonaws.com")) return isAwsRead(call, body);
  return hasSafeMethod(call) || (postsGraphql(call, named) && isGraphqlQuery(body));
}

/** A query string could hold another operation than the body. */
export function postsGraphql(call: Call, named?: NamedPosts): boolean {
  const { method, target, path, headers } = call;
  const isJson = /^application\/json(; ?charset=utf-8)?$/i.test(String(headers["content-type"]));
  const isEndpoint = /^(\/(api|v\d+))*\/graphql$/.test(path) || isNamed(call, named, "graphql_posts");
  return method === "POST" && isJson && isEndpoint && target === path;
}

/** The key of a binding that could name this POST as a read. Undefined where it was judged by its body already. */
export function keyToName(call: Call, named: NamedPosts): PostKey | undefined {
  const isJudged = isNamed(call, named, "graphql_posts") || call.origin.host.endsWith(".amazonaws.com");
  if (call.method !== "POST" || isJudged || postsGraphql(call) || !parsePlace(placeOf(call))) return undefined;
  if (!/graphql|\bgql\b/i.test(call.path)) return "read_posts";
  return postsGraphql(call, [{ graphql_posts: [placeOf(call)] }]) ? "graphql_posts" : undefined;
}

/** As a binding names it. */
export function placeOf({ origin, path }: Call): string {
  return `${authorityOf(origin)}${path}`;
}

function isNamed({ method, origin, path }: Call, named: NamedPosts, key: PostKey): boolean {
  const places = (named ?? []).flatMap((binding) => binding[key] ?? []).map(parsePlace);
  return (
    method === "POST" && places.some((at) => at?.host === origin.host && at.port === origin.port && at.path === path)
  );
}

/** Whose repository a git fetch reads. Undefined for any other call, a push included. */
export function gitFetchOwner({ method, target }: Call): string | undefined {
  const fetch = /^(?:GET|POST) \/([\w.-]+)\/[\w.-]+\/(?:info\/refs\?service=)?git-upload-pack$/;
  return fetch.exec(`${method} ${target}`)?.[1]?.toLowerCase();
}

/** The POST of a fetch from any git server, whose repositories may lie at any depth. */
export function postsGitFetch({ method, target, headers }: Call): boolean {
  const isPack = headers["content-type"] === "application/x-git-upload-pack-request";
  return method === "POST" && isPack && /^[^?]*\/git-upload-pack$/.test(target);
}

/** Only the keyword makes an operation write. The whole body is searched, since a key may be given twice. */
function isGraphqlQuery(body: string): boolean {
  const unescaped = body.replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number(`0x${code}`)));
  return parseJson(body, graphqlRequest) !== undefined && !/mutation/i.test(unescaped);
}

/** AWS's older APIs name an action, and take any action by GET or POST. */
function isAwsRead(call: Call, body: string): boolean {
  const header = call.headers["x-amz-target"];
  const actions = [
    ...call.query.getAll("Action"),
    ...new URLSearchParams(body).getAll("Action"),
    ...(header === undefined ? [] : [String(header).replace(/^[\w.]*\./, "")]),
  ];
  const areReads = actions.every(
    (action) => /^(Describe|Get|List)\w+$/.test(action) && !/Token|Credential/.test(action),
  );
  const isForm = /^application\/x-(www-form-urlencoded|amz-json)/.test(String(call.headers["content-type"]));
  const postsAction = call.method === "POST" && call.target === "/" && isForm && actions.length > 0;
  return areReads && (hasSafeMethod(call) || postsAction);
}
