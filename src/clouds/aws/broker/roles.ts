import type { Environment } from "../../../core/config/environment.ts";
import type { Refusal } from "../../../core/egress/call.ts";
import { type Identity, ownIdentity, roleIdOf } from "../api/sessions.ts";
import { roleInPhase } from "../binding.ts";
import { accountOf, iamName, partitionOf } from "../plan/arn.ts";
import type { AwsGrant } from "./grant.ts";
import type { Chain } from "./placeholders.ts";

export type Caller = Awaited<ReturnType<Identity["caller"]>>;

/** What a chain stands for in one phase. Nothing is asked of AWS before it is needed. */
export type Signer = {
  identity: Identity;
  /** The same role, in a session that may call no API. Absent for the server's own identity. */
  powerless?: Identity;
  account(): Promise<string>;
  /** Who the apply will be, also during the plan. */
  shownCaller(): Promise<Caller>;
};

const denyAll = JSON.stringify({ Version: "2012-10-17", Statement: [{ Effect: "Deny", Action: "*", Resource: "*" }] });
const passedOn =
  /^(RoleArn|RoleSessionName|ExternalId|SourceIdentity|Policy|(PolicyArns|Tags|TransitiveTagKeys)(\.member\.[\w.]+)?)$/;
const maxSigners = 200;

/** The parameters of an `AssumeRole` that the proxy repeats at each renewal, which also sets the duration. */
export function linkOf(form: URLSearchParams): Chain[number] {
  const link = Object.fromEntries([...form].filter(([key]) => !/^(Action|Version|DurationSeconds)$/.test(key)));
  // A default name holds the time, and would change each plan that reads its caller.
  const isMadeUp = /^(aws-go-sdk-|botocore-session-|terragrunt-)?\d*$/.test(link.RoleSessionName ?? "");
  return { RoleArn: "", ...link, ...(isMadeUp && { RoleSessionName: "leadline" }) };
}

export function signers(env: Environment): (grant: AwsGrant, chain: Chain) => Signer | Refusal {
  const known = new Map<string, Signer>();
  return (grant, chain) => {
    const key = JSON.stringify([grant.phase, chain]);
    if (!known.has(key) && known.size >= maxSigners) return { reason: `it asks for over ${maxSigners} sessions` };
    const signer = known.get(key) ?? signerOf(env, grant, chain);
    if (!("reason" in signer)) known.set(key, signer);
    return signer;
  };
}

function signerOf(env: Environment, { binding, phase }: AwsGrant, chain: Chain): Signer | Refusal {
  const base = binding[`${phase}_as`];
  const steps: Chain = base ? [{ RoleArn: base }] : [];
  for (const link of chain) {
    const role = roleInPhase(binding, link.RoleArn, phase);
    if (!role) return { reason: `the role ${link.RoleArn} is not one that this root may assume`, setting: "roles" };
    const odd = Object.keys(link).find((key) => !passedOn.test(key));
    if (odd) return { reason: `leadline cannot renew a session that was asked for with ${odd}` };
    steps.push({ ...(binding.external_id && { ExternalId: binding.external_id }), ...link, RoleArn: role });
  }
  const own = ownIdentity(env);
  const along = (links: Chain): Identity =>
    links.reduce((from, { RoleArn, ...more }) => from.assume(RoleArn, more), own);
  const [identity, last] = [along(steps), steps.at(-1)];
  const applyRole = chain.at(-1)?.RoleArn ?? binding.apply_as;
  let shown: Caller | undefined;

  /** A module may make its caller an administrator, and that must not be the role that any pull request plans with. */
  async function findShown(): Promise<Caller> {
    const real = await identity.caller();
    if (applyRole === last?.RoleArn) return real;
    if (applyRole === undefined) return own.caller();
    const session = chain.at(-1)?.RoleSessionName ?? "leadline";
    const arn = `arn:${partitionOf(applyRole)}:sts::${accountOf(applyRole)}:assumed-role/${iamName(applyRole)}/${session}`;
    return { arn, userId: `${(await roleIdOf(env, identity, applyRole)) ?? "UNKNOWN-WITHOUT-IAM-GETROLE"}:${session}` };
  }

  return {
    identity,
    powerless: last && along([...steps.slice(0, -1), powerless(last)]),
    account: async () => accountOf(last?.RoleArn ?? (await own.caller()).arn) ?? "",
    shownCaller: async () => (shown ??= await findShown()),
  };
}

function powerless(link: Chain[number]): Chain[number] {
  const kept = Object.entries(link).filter(([key]) => !key.startsWith("PolicyArns"));
  return { ...Object.fromEntries(kept), RoleArn: link.RoleArn, Policy: denyAll };
}
