import type { Pull } from "../model/pull.ts";
import type { Engine, Root } from "../model/root.ts";

type Occasion = { pull: Pull; head: string; user: string; root: Root; engine: Engine };

/** What Atlantis tells its `run` steps, but for the paths, which only the sandbox knows. */
export function stepVariables({ pull, head, user, root, engine }: Occasion): Record<string, string> {
  const [baseOwner = "", baseName = ""] = pull.repository.name.split("/");
  const [headOwner = "", headName = ""] = pull.headRepo?.split("/") ?? [];
  return {
    ATLANTIS_TERRAFORM_DISTRIBUTION: engine.kind,
    ATLANTIS_TERRAFORM_VERSION: engine.version,
    BASE_BRANCH_NAME: pull.baseBranch,
    BASE_REPO_NAME: baseName,
    BASE_REPO_OWNER: baseOwner,
    COMMENT_ARGS: "",
    HEAD_BRANCH_NAME: pull.headBranch,
    HEAD_COMMIT: head,
    HEAD_REPO_NAME: headName,
    HEAD_REPO_OWNER: headOwner,
    PROJECT_NAME: root.name,
    PULL_AUTHOR: pull.author.login,
    PULL_NUM: String(pull.number),
    PULL_URL: pull.url,
    REPO_REL_DIR: root.dir,
    USER_NAME: user,
    WORKSPACE: root.workspace,
    ...Object.fromEntries(Object.entries(root.vars ?? {}).map(([name, value]) => [`TF_VAR_${name}`, value])),
  };
}
