import { identifyRepository, unidentifiedRepos } from "../../adapters/store/repos.ts";
import { messageOf } from "../../core/text/user-error.ts";
import type { Services } from "../../runs/job.ts";

/** Format 1 knew repositories only by name. Their ids are learned before a rename can hide which they are. */
export async function identifyRepos({ store, forge, log }: Services): Promise<void> {
  for (const name of await unidentifiedRepos(store.db)) {
    const repository = await forge
      .repo(name)
      .info()
      .catch((error: unknown) => log.warn(`${name} could not be looked at: ${messageOf(error)}`));
    if (repository) await store.write((tx) => identifyRepository(tx, name, repository));
  }
}
