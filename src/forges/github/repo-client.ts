import type { ForgeRepo } from "../../ports/forge.ts";
import { unless } from "./api.ts";
import type { RepoAccess } from "./installations.ts";
import { repository } from "./payloads.ts";
import { commentCalls } from "./repo/comments.ts";
import { issueCalls } from "./repo/issues.ts";
import { peopleCalls } from "./repo/people.ts";
import { pullCalls } from "./repo/pulls.ts";
import { statusCalls } from "./repo/statuses.ts";

export type RepoParams = { owner: string; repo: string };

const permissions = { contents: "read" };

export function repoClient(address: RepoParams, access: RepoAccess, appLogin: () => Promise<string>): ForgeRepo {
  const { api } = access;
  const info: ForgeRepo["info"] = () => api.call("GET /repos/{owner}/{repo}", address, repository);
  return {
    name: `${address.owner}/${address.repo}`,
    info,
    isInstalled: () => access.isInstalled(),
    async gitToken({ wholeInstallation = false } = {}) {
      if (wholeInstallation) return access.token({ permissions });
      const narrowedTo = (name: string): Promise<string> => access.token({ permissions, repositoryNames: [name] });
      // A token cannot be narrowed to a former name, though a read of that name is redirected.
      const token = await unless([422], narrowedTo(address.repo), undefined);
      return token ?? narrowedTo((await info()).name.replace(/.*\//, ""));
    },
    ...pullCalls(api, address),
    ...commentCalls(api, address),
    ...statusCalls(api, address),
    ...peopleCalls(access, address),
    ...issueCalls(api, address, appLogin),
  };
}
