import { z } from "zod";

/** An issue that leadline keeps for one root. Its title and text prove nothing, since people can edit them. */
export const driftIssueSchema = z.object({
  number: z.int(),
  root: z.string(),
  /** As the last check left or found it. */
  isOpen: z.boolean(),
  /** The default branch's tip at that check. */
  commit: z.string(),
  /** The PRs that merged without applying this root, and whose checks found it drifted. */
  mergedUnapplied: z.array(z.int()),
});
export type DriftIssue = z.infer<typeof driftIssueSchema>;
