import type { CommentKind } from "../core/text/marker.ts";
import { octokitAs, type Scene } from "./scene.ts";

/** Only the bot's comments have a `kind`, which is the one in their marker. */
export type ThreadComment = { id: number; by: string; kind?: string; body: string; isCollapsed: boolean };

export type RemoteThread = {
  comments(): Promise<ThreadComment[]>;
  /** Writes a comment and returns its id, without waiting for the bot. */
  comment(by: string, body: string): Promise<number>;
  /** Writes a comment and waits for the bot's first after it, progress aside. */
  say(by: string, body: string): Promise<ThreadComment>;
  /** Waits for the bot's first comment, of this kind or any but progress, after the last that `say` or `next` gave. */
  next(kind?: CommentKind): Promise<ThreadComment>;
  editComment(by: string, id: number, body: string): Promise<void>;
  deleteComment(by: string, id: number): Promise<void>;
};

/** A repository and its pull requests share one, which a rename changes in place. */
export type RepoAddress = { owner: string; repo: string };

export function remoteThread(scene: Scene, at: RepoAddress, issue_number: number, reader: string): RemoteThread {
  const octokit = octokitAs(scene, reader);
  let lastSeenId = 0;

  async function comments(): Promise<ThreadComment[]> {
    const listed = await octokit.paginate(octokit.issues.listComments, { ...at, issue_number, per_page: 100 });
    return listed.map(({ id, user, body = "", ...rest }) => ({
      id,
      by: user?.login ?? "",
      kind: rest.performed_via_github_app ? /^<!-- leadline:(\w+)/.exec(body)?.[1] : undefined,
      body,
      isCollapsed: "minimized" in rest && rest.minimized !== null,
    }));
  }

  async function comment(by: string, body: string): Promise<number> {
    return (await octokitAs(scene, by).issues.createComment({ ...at, issue_number, body })).data.id;
  }

  async function firstAfter(afterId: number, wanted?: CommentKind): Promise<ThreadComment> {
    const isWanted = ({ id, kind }: ThreadComment): boolean =>
      id > afterId && (wanted ? kind === wanted : kind !== undefined && kind !== "progress");
    const what = `${wanted ? `a comment of the kind ${wanted}` : "an answer"} on ${at.owner}/${at.repo}#${issue_number}`;
    const first = await scene.waitFor(what, async () => (await comments()).find(isWanted));
    lastSeenId = Math.max(lastSeenId, first.id);
    return first;
  }

  return {
    comments,
    comment,
    say: async (by, body) => firstAfter(await comment(by, body)),
    next: (kind) => firstAfter(lastSeenId, kind),
    async editComment(by, comment_id, body) {
      await octokitAs(scene, by).issues.updateComment({ ...at, comment_id, body });
    },
    async deleteComment(by, comment_id) {
      await octokitAs(scene, by).issues.deleteComment({ ...at, comment_id });
    },
  };
}
