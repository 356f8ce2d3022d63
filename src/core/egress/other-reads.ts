import { z } from "zod";
import { type Call, hasSafeMethod } from "./call.ts";
import { parseJson } from "../text/json.ts";

/** No id or extension, by which a server could look up an operation that the body does not show. */
const graphqlRequest = z.strictObject({
  query: z.string(),
  variables: z.unknown().optional(),
  operationName: z.string().nullish(),
});

/** Whether a call to a host that no broker takes only reads. Its method decides, but for protocols that read by POST. */
export function isOtherRead(call: Call, body = ""): boolean {
  if (call.origin.host.endsWith(".amazonaws.com")) return isAwsRead(call, body);
  return hasSafeMethod(call) || (postsGraphql(call) && isGraphqlQuery(body));
}

export function postsGraphql({ method, target, headers }: Call): boolean {
  const isJson = /^application\/json(; ?charset=utf-8)?$/i.test(String(headers["content-type"]));
  return method === "POST" && isJson && /^(\/(api|v\d+))*\/graphql$/.test(target);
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
