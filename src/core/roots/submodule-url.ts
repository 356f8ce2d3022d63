import { posix } from "node:path";
import type { Repository } from "../model/pull.ts";

/**
 * The `owner/name` that a submodule's URL names on its parent's own host, or undefined for any other place. Only that
 * name is kept, so that no URL of a PR's is ever called.
 */
export function submoduleRepo(url: string, parent: Pick<Repository, "name" | "cloneUrl">): string | undefined {
  const path = /^\.\.?\//.test(url) ? posix.join("/", parent.name, url) : pathOnHost(url, new URL(parent.cloneUrl));
  const [, owner, name] = /^\/+(\w[\w-]*)\/([\w.-]+?)(?:\.git)?\/*$/.exec(path ?? "") ?? [];
  return owner && name && !/^\.+$/.test(name) ? `${owner}/${name}`.toLowerCase() : undefined;
}

function pathOnHost(typed: string, host: URL): string | undefined {
  // `git@host:owner/name` is short for an ssh URL.
  const url = URL.parse(typed.includes("://") ? typed : `ssh://${typed.replace(":", "/")}`);
  if (url?.hostname.toLowerCase().replace(/^(www|ssh)\./, "") !== host.hostname) return undefined;
  const isOurs = /^https?:$/.test(url.protocol) ? url.port === host.port : /^(ssh|git|git\+ssh):$/.test(url.protocol);
  return isOurs ? url.pathname : undefined;
}
