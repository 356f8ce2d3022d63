import type { ForgeRepo } from "../../ports/forge.ts";
import type { RepoAccess } from "./installations.ts";
import { repository } from "./payloads.ts";
import { commentCalls } from "./repo/comments.ts";
import { gitTokens } from "./repo/git-token.ts";
import { issueCalls } from "./repo/issues.ts";
import { mergeCalls } from "./repo/merges.ts";
import { peopleCalls } from "./repo/people.ts";
import { pullCalls } from "./repo/pulls.ts";
import { statusCalls } from "./repo/statuses.ts";

export type RepoParams = { owner: string; repo: string };

export function repoClient(address: RepoParams, access: RepoAccess, appLogin: () => Promise<string>): ForgeRepo {
  const { api } = access;
  const info: ForgeRepo["info"] = () => api.call("GET /repos/{owner}/{repo}", address, repository);
  return {
    name: `${address.owner}/${address.repo}`,
    info,
    isInstalled: () => access.isInstalled(),
    gitToken: gitTokens(access, address.repo, info),
    ...pullCalls(api, address),
    ...commentCalls(api, address),
    ...statusCalls(api, address),
    ...mergeCalls(access, address),
    ...peopleCalls(access, address),
    ...issueCalls(api, address, appLogin),
  };
}
