import { hash, randomUUID } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { z } from "zod";
import { canSee, requireReadable, writerOf } from "./access.ts";
import { ApiError, found, type Reply } from "./call.ts";
import type { Caller } from "./caller.ts";
import { type Repo, repoNamed, type Site } from "./site.ts";

type LfsRequest = { method: string; caller: Caller; url: URL; headers: IncomingHttpHeaders; bytes: Buffer };

export const lfsPath = /^\/(?:([^/]+\/[^/]+?)\.git\/info\/lfs\/objects\/batch|lfs-storage\/([\w-]+))$/;

const mediaType = "application/vnd.git-lfs+json";

const batchRequest = z.object({
  operation: z.enum(["download", "upload"]),
  objects: z.array(z.object({ oid: z.string(), size: z.int().min(0) })).max(100),
});

/** Git LFS's batch API with its basic transfer. As on GitHub, forks share objects, and links are signed. */
export function answerLfs(site: Site, request: LfsRequest): Reply {
  const [, name = "", link] = lfsPath.exec(request.url.pathname) ?? [];
  return link ? transfer(site, link, request) : batch(site, repoNamed(site, name), request);
}

function batch(site: Site, known: Repo | undefined, { caller, headers, bytes }: LfsRequest): Reply {
  if (!headers.accept?.includes(mediaType)) throw new ApiError(406, "Not Acceptable");
  const asked = batchRequest.safeParse(JSON.parse(bytes.toString())).data;
  if (!asked) throw new ApiError(422, "Validation Failed");
  const isUpload = asked.operation === "upload";
  const visible = known && canSee(caller, known) ? known : undefined;
  if (caller.kind === "rejected" || (caller.kind === "anonymous" && (isUpload || !visible))) {
    return {
      status: 401,
      headers: { "lfs-authenticate": 'Basic realm="GitHub"' },
      body: { message: "Requires authentication" },
    };
  }
  const repo = found(visible);
  if (repo.isPrivate) requireReadable(caller, "contents");
  if (isUpload) writerOf(caller, repo, { permission: "contents" });

  const objects = asked.objects.map(({ oid, size }) => {
    const key = `${(repo.parent ?? repo).id}/${oid}`;
    const isStored = site.lfs.objects.has(key);
    if (isUpload && isStored) return { oid, size };
    if (!isUpload && !isStored)
      return { oid, size, error: { code: 404, message: "Object does not exist on the server" } };
    const link = randomUUID();
    site.lfs.links.set(link, key);
    return {
      oid,
      size,
      authenticated: true,
      actions: { [asked.operation]: { href: `${site.url}/lfs-storage/${link}` } },
    };
  });
  return { status: 200, headers: { "content-type": mediaType }, body: { transfer: "basic", objects } };
}

function transfer({ lfs }: Site, link: string, { method, headers, bytes }: LfsRequest): Reply {
  const key = found(lfs.links.get(link));
  if (headers.authorization) throw new ApiError(400, "Only one auth mechanism allowed");
  if (method === "GET")
    return { status: 200, headers: { "content-type": "application/octet-stream" }, body: found(lfs.objects.get(key)) };
  if (!key.endsWith(hash("sha256", bytes))) throw new ApiError(400, "The content does not match its oid");
  lfs.objects.set(key, bytes);
  return { status: 200 };
}
