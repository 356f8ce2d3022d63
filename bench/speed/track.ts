import { EventEmitter, on } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openBareTofu } from "../../test/support/bare-tofu.ts";
import { writeTree } from "../../test/support/runner.ts";
import { startWorld } from "../../test/support/world.ts";
import { timed } from "./figures.ts";

const restMs = 1000;
const maxWaitMs = 10 * 60_000;

/** A real `serve` with the settings that ship, bare tofu beside it, and a clock at the GitHub stand-in. */
export async function openTrack({ aws, mirror } = {}) {
  const heard = new EventEmitter();
  const observe = ({ method, path, body }) => {
    if (method === "POST") heard.emit("post", { path, text: body?.body ?? "", atMs: performance.now() });
  };
  const world = await startWorld({ github: { observe }, aws });
  const { folder } = world.github.scene;
  const tofu = await openBareTofu(world.google.url, folder, mirror);
  const write = (files) => writeTree(mkdtempSync(join(folder, "tree-")), files);

  /** No contender starts while the last one still tidies up or starts its next spare. */
  async function rest() {
    await world.settled();
    await sleep(restMs);
  }

  return {
    world,
    tofu,

    /** Makes the cloud and the state that these roots describe. */
    async provision(files, roots, run = tofu.run) {
      const tree = write(files);
      const apply = async (root) => {
        await run(join(tree, root), "init");
        await run(join(tree, root), "apply", "-auto-approve", "-parallelism=100");
      };
      await Promise.all(roots.map(apply));
    },

    /** How long these commands take in a fresh copy of each root, one root after another. */
    async timeBare(files, roots, commands, run = tofu.run) {
      const tree = write(files);
      await rest();
      return timed(async () => {
        for (const root of roots) for (const command of commands) await run(join(tree, root), ...command);
      });
    },

    /**
     * From when GitHub has taken the PR or the comment that `ask` makes, until it has taken the comment that
     * `isAnswer` matches. Throws unless that also matches `isRight`. Nothing polls meanwhile.
     */
    async timeAnswer(ask, isAnswer, isRight) {
      await rest();
      const posts = on(heard, "post", { signal: AbortSignal.timeout(maxWaitMs) });
      await ask();
      let askedAtMs;
      let reactionMs;
      for await (const [{ path, text, atMs }] of posts) {
        if (/\/(pulls|comments)$/.test(path)) askedAtMs ??= atMs;
        if (path.endsWith("/reactions")) reactionMs ??= atMs - askedAtMs;
        if (!isAnswer.test(text)) continue;
        if (!isRight.test(text)) throw new Error(`The answer lacks ${isRight}:\n${text}`);
        return { answerMs: atMs - askedAtMs, reactionMs };
      }
    },

    async [Symbol.asyncDispose]() {
      tofu.close();
      await world.close();
    },
  };
}

export const leadlineAnswer = /^<!-- leadline:(plan|apply|refusal|error)/;
