import type { ForgeRepo } from "../../ports/forge.ts";
import type { RepoAccess } from "./installations.ts";
import { repository } from "./payloads.ts";
import { commentCalls } from "./repo/comments.ts";
import { issueCalls } from "./repo/issues.ts";
import { peopleCalls } from "./repo/people.ts";
import { pullCalls } from "./repo/pulls.ts";
import { statusCalls } from "./repo/statuses.ts";

export type Place = { owner: string; repo: string };

export function repoClient(place: Place, access: RepoAccess, appLogin: () => Promise<string>): ForgeRepo {
  const { api } = access;
  return {
    name: `${place.owner}/${place.repo}`,
    info: () => api.call("GET /repos/{owner}/{repo}", place, repository),
    isInstalled: () => access.isInstalled(),
    gitToken: ({ wholeInstallation = false } = {}) =>
      access.token({ permissions: { contents: "read" }, ...(wholeInstallation ? {} : { repositories: [place.repo] }) }),
    ...pullCalls(api, place),
    ...commentCalls(api, place),
    ...statusCalls(api, place),
    ...peopleCalls(access, place),
    ...issueCalls(api, place, appLogin),
  };
}
