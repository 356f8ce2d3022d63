import { GitError } from "../../adapters/git/git-error.ts";
import { RepoMoved } from "../../runs/identity.ts";
import { Interrupted, NotYet } from "../../runs/job.ts";

const outageCodes = [
  // The network, and a machine that is out of something.
  /^(ECONN\w+|ETIMEDOUT|EPIPE|EADDRNOTAVAIL|E(HOST|NET)(UNREACH|DOWN)|ENOTFOUND|EAI_AGAIN|UND_ERR_\w+|CONNECTION_LOST)$/,
  /^(ENOSPC|EDQUOT|EROFS|EIO|ENOMEM|EAGAIN|EMFILE|ENFILE|EBUSY|ENOBUFS|ESTALE|ETXTBSY)$/,
  /^SQLITE_(BUSY|LOCKED|FULL|IOERR|CANTOPEN|READONLY|NOMEM|PROTOCOL)/,
  // PostgreSQL's classes for connections, sign-in, conflicts, resources, shutdowns and disks; a standby; timeouts.
  /^((08|28|40|53|57|58)\w{3}|25006|25P03|55P03)$/,
];

/** Whether waiting may mend it. Anything else, such as a broken constraint or a missing file, is a bug. */
export function isOutageError(error: unknown): boolean {
  if ([GitError, NotYet, RepoMoved, Interrupted].some((kind) => error instanceof kind)) return true;
  return error instanceof Error && "code" in error && outageCodes.some((codes) => codes.test(String(error.code)));
}
