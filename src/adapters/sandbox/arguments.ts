import { dirname } from "node:path";
import { layout, sandboxId } from "./inside/layout.ts";
import type { WatchedLimit } from "./inside/step.ts";

export type Mount = { from: string; to: string; isWritable?: boolean };

export type SystemView = {
  shared: string[];
  links: { path: string; target: string }[];
  /** The server's own files that happen to lie in a shared folder. */
  hidden: { path: string; isFolder: boolean }[];
};

type SandboxShape = {
  system: SystemView;
  mounts: Mount[];
  diskMb: number;
  /** The caller then writes the id maps, and the forwarder gives up root. */
  isRoot: boolean;
  command: string[];
};

type StepShape = {
  system: SystemView;
  mounts: Mount[];
  cwd: string;
  hasNetwork: boolean;
  hasProc: boolean;
  limits: Record<WatchedLimit, number>;
  command: string[];
};

/** Room past the disk limit, so that passing it shows, and tofu can still write a state that it could not upload. */
const spareDiskMb = 64;

/** The files in `layout.etc`, by their paths in a step. */
export const etcFiles = {
  passwd: `sandbox:x:${sandboxId}:${sandboxId}::/home/sandbox:/bin/sh\n`,
  group: `sandbox:x:${sandboxId}:\n`,
  hosts: "127.0.0.1 localhost sandbox\n",
};

/**
 * bubblewrap's arguments for a job's sandbox, where only the forwarder runs. It keeps the server's pid
 * namespace and /proc: a nested bubblewrap needs a /proc, and a container may allow no new one.
 */
export function sandboxArguments({ system, mounts, diskMb, isRoot, command }: SandboxShape): string[] {
  const identity = isRoot
    ? ["--userns-block-fd", "0", "--info-fd", "3", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    : ["--uid", String(sandboxId), "--gid", String(sandboxId)];
  return [
    ["--unshare-user", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
    ["--hostname", "sandbox", "--new-session", "--die-with-parent", "--cap-drop", "ALL"],
    identity,
    systemArguments(system),
    ...system.hidden.map(({ path, isFolder }) => (isFolder ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path])),
    ["--bind", "/proc", "/proc", "--dev", "/dev", "--dir", "/tmp"],
    ["--perms", "0777", "--size", String((diskMb + spareDiskMb) * 2 ** 20), "--tmpfs", layout.work],
    ...mounts.map(mountArguments),
    ["--remount-ro", "/", "--chdir", "/", "--", ...command],
  ].flat();
}

/**
 * bubblewrap's arguments for one step, nested in the job's sandbox. The program is its namespace's first
 * process, so the kernel ends all others before it reports the program's exit.
 */
export function stepArguments({ system, mounts, cwd, hasNetwork, hasProc, limits, command }: StepShape): string[] {
  // The forwarder watches the real limits, and can name them. These hold between two of its looks.
  const backstop = [`--nproc=${limits.processes * 2}`, `--data=${(limits.memory_mb * 2 + 1024) * 2 ** 20}`, "--core=0"];
  const scratch = Object.entries({ home: "/home/sandbox", tmp: "/tmp", shm: "/dev/shm" });
  return [
    ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--new-session", "--die-with-parent"],
    hasNetwork ? [] : ["--unshare-net"],
    ["--cap-drop", "ALL", "--info-fd", "3", "--seccomp", "4", "--json-status-fd", "5"],
    systemArguments(system),
    hasProc ? ["--proc", "/proc", "--remount-ro", "/proc"] : [],
    ["--dev", "/dev"],
    ...Object.keys(etcFiles).map((name) => mountArguments({ from: `${layout.etc}/${name}`, to: `/etc/${name}` })),
    ...scratch.map(([name, to]) => mountArguments({ from: `${layout.scratch}/${name}`, to, isWritable: true })),
    ...mounts.map(mountArguments),
    ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", cwd, "--", "prlimit", ...backstop, "--", ...command],
  ].flat();
}

function systemArguments({ shared, links }: SystemView): string[] {
  return [
    ...shared.flatMap((path) => mountArguments({ from: path, to: path })),
    ...links.flatMap(({ path, target }) => ["--symlink", target, path]),
  ];
}

function mountArguments({ from, to, isWritable }: Mount): string[] {
  // bubblewrap closes the folders that it makes on the way to a mount to all but their owner, who may be root.
  return ["--dir", dirname(to), isWritable ? "--bind" : "--ro-bind", from, to];
}
