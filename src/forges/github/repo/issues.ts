import { z } from "zod";
import type { Api } from "../api.ts";
import { optionalText, person } from "../payloads.ts";
import type { RepoParams } from "../repo-client.ts";
import type { Issue, ForgeRepo } from "../../../ports/forge.ts";

type IssueCalls = Pick<ForgeRepo, "openIssuesByApp" | "createIssue" | "updateIssue">;

const rawIssue = z.object({
  number: z.int(),
  title: z.string(),
  body: optionalText,
  html_url: z.string(),
  user: person,
  pull_request: z.object({}).nullish(),
});

export function issueCalls(api: Api, address: RepoParams, appLogin: () => Promise<string>): IssueCalls {
  return {
    async openIssuesByApp() {
      const creator = await appLogin();
      const params = { ...address, state: "open", creator };
      const found = await Array.fromAsync(api.items("GET /repos/{owner}/{repo}/issues", params, z.array(rawIssue)));
      return found.filter((raw) => !raw.pull_request && raw.user.login === creator).map(issueOf);
    },
    createIssue: ({ title, body }) =>
      api.call("POST /repos/{owner}/{repo}/issues", { ...address, title, body }, rawIssue.transform(issueOf)),
    async updateIssue(number, change) {
      await api.call("PATCH /repos/{owner}/{repo}/issues/{number}", { ...address, number, ...change }, z.unknown());
    },
  };
}

function issueOf({ number, title, body, html_url }: z.output<typeof rawIssue>): Issue {
  return { number, title, body, url: html_url };
}
