import type { IncomingHttpHeaders } from "node:http";
import { gunzipSync } from "node:zlib";
import { canSee, requireReadable, writerOf } from "./access.ts";
import { found, type Reply } from "./call.ts";
import type { Caller } from "./caller.ts";
import { gitBytes, noCommit, refsOf } from "./history.ts";
import { refMoved } from "./pushes.ts";
import { type Account, type Repo, repoNamed, type Site } from "./site.ts";

type GitRequest = { caller: Caller; url: URL; headers: IncomingHttpHeaders; bytes: Buffer };

export const gitPath = /^\/([^/]+\/[^/]+?)(?:\.git)?\/(info\/refs|git-upload-pack|git-receive-pack)$/;

const askForLogin: Reply = { status: 401, headers: { "www-authenticate": 'Basic realm="GitHub"' } };

/** Git's smart HTTP protocol. Unlike GitHub, it lets any person push to a repository that they can see. */
export async function answerGit(site: Site, { caller, url, headers, bytes }: GitRequest): Promise<Reply> {
  const [, name = "", step] = gitPath.exec(url.pathname) ?? [];
  const asked = step === "info/refs" ? url.searchParams.get("service") : step;
  const service = found(["upload-pack", "receive-pack"].find((candidate) => asked === `git-${candidate}`));
  const isPush = service === "receive-pack";

  const known = repoNamed(site, name);
  const visible = known && canSee(caller, known) ? known : undefined;
  if (caller.kind === "rejected" || (caller.kind === "anonymous" && (isPush || !visible))) return askForLogin;
  const repo = found(visible);
  if (repo.isPrivate) requireReadable(caller, "contents");
  const pusher = isPush ? writerOf(caller, repo, { permission: "contents" }) : undefined;

  const command = [...settings, service, "--stateless-rpc"];
  const protocol = String(headers["git-protocol"] ?? "");
  if (step === "info/refs") {
    const refs = await gitBytes(repo, [...command, "--advertise-refs", "."], { protocol });
    return gitReply(`${service}-advertisement`, Buffer.concat([banner(service), refs]));
  }
  const input = headers["content-encoding"] === "gzip" ? gunzipSync(bytes) : bytes;
  const run = (): Promise<Buffer> => gitBytes(repo, [...command, "."], { input, protocol });
  return gitReply(`${service}-result`, await (pusher ? site.inTurn(() => receive(site, repo, pusher, run)) : run()));
}

const settings = [
  "uploadpack.allowAnySHA1InWant=true",
  "uploadpack.allowFilter=true",
  "receive.hideRefs=refs/pull",
  "receive.autogc=false",
].flatMap((setting) => ["-c", setting]);

/** Git hears of its success only once the pull requests show the push. */
async function receive(site: Site, repo: Repo, by: Account, run: () => Promise<Buffer>): Promise<Buffer> {
  const earlier = await refsOf(repo);
  const result = await run();
  const later = await refsOf(repo);
  for (const ref of new Set([...earlier.keys(), ...later.keys()])) {
    const move = { ref, before: earlier.get(ref) ?? noCommit, after: later.get(ref) ?? noCommit, by };
    if (move.before !== move.after) await refMoved(site, repo, move);
  }
  return result;
}

function banner(service: string): Buffer {
  const line = `# service=git-${service}\n`;
  return Buffer.from(`${(line.length + 4).toString(16).padStart(4, "0")}${line}0000`);
}

function gitReply(type: string, body: Buffer): Reply {
  return { status: 200, headers: { "content-type": `application/x-git-${type}`, "cache-control": "no-cache" }, body };
}
