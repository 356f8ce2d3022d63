import { canSee } from "./access.ts";
import type { Reply } from "./call.ts";
import type { Caller } from "./caller.ts";
import { fullName, repoNamed, type Site } from "./site.ts";

/** `/repositories/ID`, where redirects lead, serves all that `/repos/OWNER/NAME` does. */
export function pathByName(site: Site, path: string): string {
  return path.replace(/^\/repositories\/(\d+)(?=\/|$)/, (whole, id: string) => {
    const repo = [...site.repos.values()].find((candidate) => String(candidate.id) === id);
    return repo ? `/repos/${fullName(repo)}` : whole;
  });
}

/** For a REST call to a former name. A write gets 307, since clients turn it into a GET after a 301. */
export function redirectOf(site: Site, caller: Caller, method: string, url: URL): Reply | undefined {
  const [, prefix, name = "", rest] = /^(\/api\/v3|)\/repos\/([^/]+\/[^/]+)(.*)$/.exec(url.pathname) ?? [];
  const repo = site.repos.has(name.toLowerCase()) ? undefined : repoNamed(site, name);
  if (!repo || !(caller.kind === "app" || canSee(caller, repo))) return undefined;
  const location = `${site.url}${prefix}/repositories/${repo.id}${rest}${url.search}`;
  const body = { message: "Moved Permanently", url: location };
  return { status: method === "GET" ? 301 : 307, headers: { location }, body };
}
