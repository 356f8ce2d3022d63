import { basename } from "node:path";
import { type Proxy, startProxy } from "../../adapters/proxy/proxy.ts";
import { fileEntry } from "../../adapters/sandbox/entries.ts";
import { proxyPort } from "../../adapters/sandbox/inside/layout.ts";
import type { WorkingRoot } from "../../adapters/tofu/commands.ts";
import { encryptionSetting } from "../../adapters/tofu/encryption.ts";
import { thriftSettings, tofuEnvironment } from "../../adapters/tofu/environment.ts";
import { places, seen } from "../../adapters/tofu/places.ts";
import { grantFor, type RootUse, type SandboxGrant } from "../../core/egress/grant.ts";
import { parseEndpoint } from "../../core/config/hosts.ts";
import type { Target } from "../../ports/runner.ts";
import type { RootRequest } from "../messages.ts";
import { fixedEnv } from "./fixed-env.ts";
import type { Task } from "./task.ts";

/** A job on one root, with its proxy. */
export type Session = Task & {
  /** Once a driver has set the root up, its `dir` is where tofu runs. */
  target: Target & { root: WorkingRoot };
  /** What that driver adds to tofu's environment, and the secrets that it came upon. */
  handedEnv: Record<string, string>;
  hidden: Set<string>;
  proxy: Proxy;
  caPem: string;
  /** The ports inside that already lead to an allowed port of the server's loopback. */
  relayed: Set<number>;
};

type ProxyHooks = Pick<Parameters<typeof startProxy>[0], "clusterEndpoints" | "onStateLock" | "keepUpload">;

/** Disposing of it frees the lock that a stopped plan left on a new root's state. */
export async function openSession(
  task: Task,
  { target, authority }: RootRequest,
  hooks: ProxyHooks = {},
): Promise<Session & AsyncDisposable> {
  const { sandbox, socketPath, setup, clouds } = task;
  await sandbox.call("write", places.config, [
    fileEntry(basename(seen.authority), authority.caPem),
    fileEntry(basename(seen.cliConfig), ""),
  ]);
  const proxy = await startProxy({
    socketPath,
    authority,
    clouds,
    env: setup.env,
    gitToken: target.gitToken,
    ...hooks,
  });
  return {
    ...task,
    target,
    proxy,
    caPem: authority.caPem,
    relayed: new Set(),
    handedEnv: {},
    hidden: new Set(),
    [Symbol.asyncDispose]: () => proxy.close(),
  };
}

export function grantOf({ setup, target }: Session, use: Omit<RootUse, "env">): SandboxGrant {
  return grantFor(setup.operator, target.grantee, { ...use, env: setup.env });
}

/** Puts a grant in force for the next step, and returns that step's environment. */
export async function enterGrant(session: Session, grant: SandboxGrant): Promise<Record<string, string>> {
  session.proxy.setGrant(grant);
  const roots = session.proxy.publicRoots();
  if (roots)
    await session.sandbox.call("write", places.config, [fileEntry(basename(seen.authority), session.caPem + roots)]);
  await relayLoopback(session, grant.hosts);
  const ofClouds = await session.proxy.sandboxEnv();
  return {
    ...thriftSettings(session.setup.operator.limits.memory_mb),
    ...fixedEnv(session, Object.keys(ofClouds)),
    ...grant.variables,
    ...ofClouds,
    ...Object.fromEntries(Object.entries(session.handedEnv).filter(([name]) => !(name in grant.variables))),
    ...tofuEnvironment(session.target.gitToken),
  };
}

/** The variable that puts the plan file under leadline's key, where the root or a binding sets up encryption. */
export async function encryptionOf(
  { variables }: SandboxGrant,
  isNamedByRoot: boolean,
): Promise<{ TF_ENCRYPTION?: string }> {
  const bound = variables.TF_ENCRYPTION;
  return bound || isNamedByRoot ? { TF_ENCRYPTION: await encryptionSetting(bound) } : {};
}

export function sessionSecrets({ setup, target, proxy, hidden }: Session): string[] {
  return [...setup.secrets, ...proxy.secrets(), ...hidden, ...(target.gitToken ? [target.gitToken.token] : [])];
}

/** Go sends nothing for loopback to a proxy, so an allowed port there needs a twin inside. The proxy still judges it. */
async function relayLoopback({ sandbox, relayed }: Session, hosts: readonly string[]): Promise<void> {
  for (const entry of hosts) {
    const { host, port = 0 } = parseEndpoint(entry, 443) ?? {};
    const canListen = port >= 1024 && port !== proxyPort && !relayed.has(port);
    if (!canListen || (host !== "127.0.0.1" && host !== "localhost")) continue;
    relayed.add(port);
    await sandbox.call("relay", port, `${host}:${port}`);
  }
}
