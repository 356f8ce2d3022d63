export type TreeEntry = { kind: "file" | "symlink" | "submodule"; sizeBytes: number };

/** The files of a commit or a working folder, by path from its top, with `/` between the parts. */
export type Tree = {
  entries: ReadonlyMap<string, TreeEntry>;
  /** Reads many files in one go. A symlink gives its target's path and is never followed. Missing paths are left out. */
  read(paths: readonly string[]): Promise<Map<string, Uint8Array>>;
};

/** What a clone would fetch on top of a commit's own files. A submodule's `url` is as `.gitmodules` spells it. */
export type Gap = Submodule | LfsFile;

export type Submodule = { kind: "submodule"; path: string; commit: string; url: string | undefined };

export type LfsFile = { kind: "lfs"; path: string; oid: string; sizeBytes: number; isExecutable: boolean };
