import { z } from "zod";
import { type Api, unless } from "../api.ts";
import { optionalText, person, time } from "../payloads.ts";
import type { RepoParams } from "../repo-client.ts";
import type { Issue, ForgeRepo } from "../../../ports/forge.ts";

type IssueCalls = Pick<ForgeRepo, "issue" | "openIssuesByApp" | "createIssue" | "updateIssue">;

const rawIssue = z.object({
  number: z.int(),
  state: z.string(),
  title: z.string(),
  body: optionalText,
  labels: z.array(z.string().or(z.object({ name: z.string().default("") }).transform(({ name }) => name))),
  updated_at: time,
  repository_url: z.string(),
  html_url: z.string(),
  user: person,
  pull_request: z.object({}).nullish(),
});

export function issueCalls(api: Api, address: RepoParams, appLogin: () => Promise<string>): IssueCalls {
  return {
    async issue(number) {
      const call = api.call("GET /repos/{owner}/{repo}/issues/{number}", { ...address, number }, rawIssue);
      const raw = await unless([404, 410], call, undefined);
      // GitHub redirects to where a transferred issue is now.
      const isHere = raw?.repository_url.toLowerCase().endsWith(`/${address.owner}/${address.repo}`);
      return raw && isHere && raw.number === number ? issueOf(raw) : undefined;
    },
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

function issueOf({ number, state, title, body, labels, html_url, updated_at }: z.output<typeof rawIssue>): Issue {
  return { number, isOpen: state === "open", title, body, labels, url: html_url, updatedAt: updated_at };
}
