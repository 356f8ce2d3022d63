import { z } from "zod";
import type { Api } from "../api.ts";
import type { RepoParams } from "../repo-client.ts";
import type { ForgeRepo } from "../../../ports/forge.ts";

const maxDescriptionLength = 140;

export function statusCalls(api: Api, address: RepoParams): Pick<ForgeRepo, "setStatus"> {
  return {
    async setStatus(sha, { context, state, description, url }) {
      const params = { ...address, sha, context, state, description: fitDescription(description), target_url: url };
      await api.call("POST /repos/{owner}/{repo}/statuses/{sha}", params, z.unknown());
    },
  };
}

/** GitHub refuses a description that is too long, or that has a character of four bytes, such as most emoji. */
function fitDescription(description: string): string {
  const text = description.toWellFormed().replace(/[\u{10000}-\u{10ffff}]/gu, "\ufffd");
  return text.length > maxDescriptionLength ? `${text.slice(0, maxDescriptionLength - 1)}…` : text;
}
