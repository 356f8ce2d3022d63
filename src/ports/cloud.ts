import type { CloudChecks, CommonFacts } from "../core/checks/check.ts";
import type { Environment } from "../core/config/environment.ts";
import type { Endpoint } from "../core/config/hosts.ts";
import type { Reading } from "../core/checks/reading.ts";
import type { CloudSettings, Disclosure, OperatorConfig } from "../core/config/operator.ts";
import type { RootSource } from "../core/diagnosis/declarations.ts";
import type { Diagnosis } from "../core/diagnosis/diagnosis.ts";
import type { Call, Origin, Refusal } from "../core/egress/call.ts";
import type { Grantee, SandboxGrant } from "../core/egress/grant.ts";
import type { Refused } from "../core/egress/policy.ts";
import type { StateTransfer } from "../core/egress/state-calls.ts";
import type { GrantLister } from "../core/fingerprint/fingerprint.ts";
import type { PlannedCluster } from "../core/fit/planned.ts";
import type { ProxyCall } from "../core/model/cloud.ts";
import type { Plan } from "../core/plan/plan.ts";
import type { Json } from "../core/plan/value.ts";
import type { Summarizer } from "../core/summary/view.ts";
import type { Discovery } from "../core/roots/discovery.ts";
import type { Stager } from "../core/stage/stage.ts";
import type { KubeClient } from "./kube.ts";

/** All that leadline knows of one cloud. `Access` is an identity, for the calls that leadline makes itself. */
export type Cloud<Access = unknown> = CloudSettings &
  GrantLister & {
    /** Its APIs' hosts lie one level below this domain. Their certificate is made before a job starts. */
    apiDomain?: string;
    /** What its resource types start with. */
    typePrefix: string;
    /** Of `hashicorp/`'s providers, those worth starting only once in a plan, and those that wait out a rate limit. */
    providers: { large: string[]; patient: string[] };
    /** Throws a UserError for a bad variable, so that it stops the start and not the first plan. */
    checkEnvironment(env: Environment): void;
    broker(context: BrokerContext): Broker;
    /** An identity of the root's binding, if it has one: by default that for plans. */
    access(operator: OperatorConfig, grantee: Grantee, env: Environment, phase?: "plan" | "apply"): Access | undefined;
    /** The identity of whoever runs the command. */
    ownAccess(env: Environment): Access;
    /** Reads what the plan does not hold, such as quotas. It never fails: `warn` hears if nothing could be read. */
    summarizer(plan: Plan, access?: Access, warn?: (line: string) => void): Promise<Summarizer>;
    /** Whether the plan would wipe access that was granted after it was made. */
    needsFreshPlan(plan: Plan): boolean;
    stager: Stager;
    clusters: Clusters<Access>;
    autoscaling: Autoscaling<Access>;
    verifier: Verifier<Access>;
    doctor(env: Environment): Promise<CloudDoctor>;
  };

/** All that a summary needs of a cloud. */
export type PlanReader<Access = unknown> = Pick<
  Cloud<Access>,
  "id" | "variables" | "ownAccess" | "summarizer" | "clusters"
>;

/** A cloud, and the `Access` by which one root reads it. That is undefined if the root has no binding. */
export type BoundCloud = Cloud & { readAs: unknown };

/** A cloud's Kubernetes clusters. `key` is a `PoolChange`'s `clusterKey`, and may be stored. */
export type Clusters<Access = unknown> = {
  /** Those whose pools the plan creates, alters, replaces or destroys, from the plan alone. */
  inPlan(plan: Plan): PlannedCluster[];
  /** The same with what the cloud tells, such as the pools that the plan does not hold. It never throws. */
  withLivePools(plan: Plan, access: Access, signal?: AbortSignal): Promise<PlannedCluster[]>;
  /** The `workloads` of the binding, where the operator set it. */
  disclosure(access: Access): Disclosure | undefined;
  /** Asks the cloud where the cluster is, within the binding's scope. It never throws. `signal` ends only that. */
  connect(key: string, access: Access, signal?: AbortSignal): Promise<Reading<KubeClient>>;
};

/** A pool by its cluster's key and the name that the cloud knows. */
export type PoolPlace = { key: string; name: string };

/** How a drain stops a pool from growing. A setting is in the cloud's own form, and undefined is off. */
export type Autoscaling<Access = unknown> = {
  /** A pool that is being deleted is missing. It never throws. */
  read(pool: PoolPlace, access: Access): Promise<Reading<Json | undefined>>;
  /** Resolves once it is in force, and throws an Error that says why not: `Denied`, if it may not be asked for. */
  set(pool: PoolPlace, setting: Json | undefined, access: Access): Promise<void>;
  /** What a person would type to make that setting. */
  command(pool: PoolPlace, setting: Json): string;
};

/** Judges one job's calls to one cloud, and adds the credentials that its sandbox does not hold. */
export type Broker = {
  /** Whether only this cloud answers there. It must not claim a host that a customer can control. */
  claims(origin: Origin): boolean;
  /** Puts a phase's grant in force. What was learned in earlier phases stays. An exposed token opens only its own clusters. */
  enter(grant: SandboxGrant): { hasTokenFor?: (clusterHost: string) => boolean; showsCertificates?: boolean };
  sandboxEnv(): Promise<Record<string, string>>;
  /** What `sandboxEnv` gave that must be masked. */
  secrets(): string[];
  /** Whether judging or signing it takes its body, which is then read first. Undefined if it does not judge it. */
  needsBody(call: Call): boolean | undefined;
  /** How large such a body may be, where the proxy's own limit is too low. */
  maxBodyBytes?: number;
  /** For a host whose clients must see its own certificate. */
  tunnelTo?(endpoint: Endpoint): Tunnel | undefined;
  /** A refusal in the form that this call's client shows, where the proxy's own JSON is not that. */
  refusalReply?(call: Call, message: string): OwnReply;
  /** Makes no call. Undefined if the root has no binding, and then the operator's hosts decide. */
  judge(call: Call, body?: Buffer): Refused | Permit | undefined;
  /** For a call that neither a binding nor a listed host allows. */
  unbound: Refusal;
  /** Frees a state lock that a stopped plan left. */
  close(): Promise<void>;
};

/** `cluster` opens only once the cloud has named it. `certificate` carries little, and goes `via` an operator's proxy. */
export type Tunnel = { kind: "cluster" } | { kind: "certificate"; via?: Origin };

export type OwnReply = { status: number; headers: Record<string, string>; body: string };

export type BrokerContext = {
  /** The server's environment, for its own credentials. */
  env: Environment;
  /** Called before tofu hears of it: with the id of the state lock that it took, and with none once it is released. */
  onStateLock?: (lockId: string | undefined) => void;
  /** Takes the endpoints of Kubernetes clusters that a permitted reply named. */
  onClusters: (endpoints: string[]) => void;
};

/** `authorize` may ask the cloud, for a token or for whose a bucket is, and may still refuse, or answer by itself. */
export type Permit = {
  action: "authorize";
  isWrite: boolean;
  /** For a backend that `plainTransfer` does not know. */
  transfer?: StateTransfer;
  authorize(): Promise<UpstreamRequest | OwnReply | Refusal>;
};

/** How a permitted call goes on. Its `Host` header is made from `origin`, and hop-by-hop headers are dropped. */
export type UpstreamRequest = Pick<Call, "origin" | "target" | "headers"> & {
  /** The operator named this address, so it may be a private one. */
  isOperators?: boolean;
  record?: Partial<Pick<ProxyCall, "path" | "target" | "alias" | "isState">>;
  /** Both run before the sandbox gets the reply. `onSuccess` has the whole body read first, even if tofu has died. */
  onStatus?: (status: number) => void;
  onSuccess?: (body: string) => void;
  /** Gives what the sandbox gets in place of an error that quotes a credential. */
  censor?: (status: number, body: string) => OwnReply | undefined;
  /** Gives the part of a good reply that the sandbox may see, and a refusal to record if it will miss the rest. */
  narrow?: (body: string) => { body: string; refusal?: Refusal };
};

/** A cloud's checks, and the reading that they judge. */
export type Verifier<Access = unknown, Expected = unknown, Seen = unknown> = CloudChecks<Expected, Seen> & {
  /** Whether verifying it takes any call. */
  needsReading(expected: Expected): boolean;
  /** Throws a UserError if these credentials will never work. */
  signIn(access: Access): Promise<unknown>;
  /** Gives the function that takes one look. Neither throws: what could not be read says why. */
  watch(expected: Expected, access: Access | undefined, signal: AbortSignal): Promise<CloudLook<Seen>>;
};

/** `elapsedMs` is the time since the first look began. */
export type CloudLook<Seen> = (
  facts: CommonFacts,
  when: { elapsedMs: number; isLast: boolean },
) => Promise<{ seen: Seen; isSettling: boolean }>;

/** `examineRoots` uses the identity that `examineInstallation` found to work, if it did. */
export type CloudDoctor = {
  examineInstallation(operator: OperatorConfig): Promise<Diagnosis[]>;
  examineRoots(roots: ExaminedRoots): Promise<Diagnosis[]>;
  /** Whether one of the installation's diagnoses is of no concern to the roots that were examined. */
  isMoot?(diagnosis: Diagnosis): boolean;
};

export type ExaminedRoots = {
  discovery: Discovery;
  sources: readonly RootSource[];
  /** Absent unless it can be told which bindings the repository gets. */
  bound?: Omit<Grantee, "rootDir"> & { operator: OperatorConfig };
};
