import { md, series, type Text } from "../../../core/text/text.ts";
import { addressOf, type Declaration, mentions, type RootSource } from "../../../core/diagnosis/declarations.ts";
import { type Diagnosis, ok, warning } from "../../../core/diagnosis/diagnosis.ts";

/** `accounts` are the e-mail addresses that leadline uses for this root, as far as they are known. */
export type Stake = { accounts: string[]; stateBuckets: string[] };

/** Names what would take leadline's own access away if it left leadline's identities out. */
export function judgeAuthority(source: RootSource, stake: Stake): Diagnosis[] {
  const items = source.declarations.filter((each) => couldLockOut(each, stake)).map(describe);
  if (items.length === 0) return [];

  const { name } = source.root;
  // An account that the root itself creates is named by the part before the @.
  const unnamed = stake.accounts.filter((account) => !mentions(source, account.replace(/@.*/, "")));
  if (stake.accounts.length > 0 && unnamed.length === 0) {
    const text = md`${name} mentions leadline's identities. They must stay in each of these that gives them a role:`;
    return [ok("iam", text, items)];
  }
  const who =
    unnamed.length > 0
      ? series(unnamed.map((account) => `serviceAccount:${account}`))
      : md`its plan and apply identities`;
  const text = md`${name} has authoritative IAM, which removes whoever it does not list:`;
  const fix = md`Wherever leadline has a role that these set, list ${who}. Otherwise the first apply locks it out.`;
  return [warning("iam", text, fix, items)];
}

function couldLockOut({ type, literals }: Declaration, { accounts, stateBuckets }: Stake): boolean {
  if (type === "module") return literals.mode === "authoritative";
  const mayBeOneOf = (target: string | undefined, ours: string[]): boolean =>
    target === undefined || ours.length === 0 || ours.includes(target.split("/").at(-1) ?? "");
  const kind = /^google_(\w+)_iam_(?:policy|binding)$/.exec(type)?.[1];
  if (kind === "storage_bucket") return mayBeOneOf(literals.bucket, stateBuckets);
  if (kind === "service_account") return mayBeOneOf(literals.service_account_id, accounts);
  return kind === "project" || kind === "folder" || kind === "organization" || kind === "billing_account";
}

function describe(declaration: Declaration): Text {
  const { type, path, literals } = declaration;
  const roles = type.endsWith("_policy") ? md`every role` : literals.role ? md`${literals.role}` : md`its roles`;
  const target = literals.project ?? literals.folder ?? literals.org_id ?? literals.bucket;
  return md`${addressOf(declaration)} in ${path} sets ${target ? md`${roles} on ${target}` : roles}`;
}
