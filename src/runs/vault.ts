import { z } from "zod";
import { compress, decompress, maxPlainBytes } from "../adapters/compress.ts";
import { readSecret } from "../adapters/store/secrets.ts";
import { type Expectation, parseExpectation, splitByCloud } from "../core/checks/expectation.ts";
import { type Ledger, ledgerSchema } from "../core/drain/ledger.ts";
import { applyOutcomeSchema, diagnosticSchema, statePlaceSchema } from "../core/model/outcome.ts";
import { engineReleaseSchema } from "../core/model/root.ts";
import type { PullRecord, RootRecord } from "../core/record/record.ts";
import { parsePlan } from "../core/plan/parse.ts";
import type { Plan } from "../core/plan/plan.ts";
import { parseJson } from "../core/text/json.ts";
import type { Effects, Job, RecipeServices } from "./job.ts";

/** A plan that tofu can apply, with its JSON. Both hold the state in clear. */
export type SavedPlan = { json: Uint8Array; saved: Uint8Array } & z.output<typeof planNotes>;

/** What is known of a running or just-finished apply, beyond what its run may show. */
export type AttemptNotes = z.output<typeof attemptNotes>;

type Secrets = NonNullable<Effects["secrets"]>;

/** Of every sealed document. The first release wrote none. */
const version = 2;

const planNotes = z.object({
  /** Values to mask that the JSON does not mark, such as a token that the sandbox was given. */
  secrets: z.array(z.string()),
  warnings: z.array(diagnosticSchema),
  /** Absent from what the first release saved. */
  statePlace: statePlaceSchema.optional(),
  engine: engineReleaseSchema.optional(),
});

const packedNotes = planNotes.extend({ isCompressed: z.boolean().optional() });

const attemptNotes = z.object({ pending: z.array(z.string()), outcome: applyOutcomeSchema.optional() });

export function keepPlan(rootName: string, plan: SavedPlan | null): Secrets {
  return { [`plan ${rootName}`]: plan && pack(plan) };
}

export async function readPlan(job: Job, { root }: RootRecord): Promise<SavedPlan | undefined> {
  return unpack(await read(job, `plan ${root.name}`));
}

export function keepAttempt(notes: AttemptNotes, plan?: SavedPlan): Secrets {
  return { "attempt notes": versioned(notes), ...(plan && { "attempt plan": pack(plan) }) };
}

export const dropAttempt: Secrets = { "attempt notes": null, "attempt plan": null };

export async function readAttempt(job: Job): Promise<AttemptNotes & { plan: SavedPlan }> {
  const [notes, plan] = [await read(job, "attempt notes"), unpack(await read(job, "attempt plan"))];
  if (!notes || !plan) throw new Error("The plan of this apply is not stored.");
  return { ...attemptNotes.parse(upgraded(notes, (first) => first)), plan };
}

export function keepLedger(rootName: string, ledger: Ledger): Secrets {
  return { [`drain ${rootName}`]: versioned(ledger) };
}

/** Only this run's own. */
export async function readLedger(job: Job, rootName: string): Promise<Ledger | undefined> {
  const stored = await read(job, `drain ${rootName}`);
  const ledger = stored && ledgerSchema.parse(upgraded(stored, (first) => first));
  return ledger?.runId === job.run.id ? ledger : undefined;
}

export function keepExpectation(rootName: string, expectation: Expectation): Secrets {
  return { [`expectation ${rootName}`]: versioned(expectation) };
}

export async function readExpectation(job: Job, { root }: RootRecord): Promise<Expectation | undefined> {
  const stored = await read(job, `expectation ${root.name}`);
  return stored && openExpectation(job.clouds, stored);
}

export function openExpectation(clouds: RecipeServices["clouds"], stored: Buffer): Expectation {
  const document = upgraded(stored, (first) => splitByCloud(clouds, first));
  return parseExpectation(clouds, document);
}

/** Deletes the saved plans of these roots that can no longer be applied. */
export function dropDeadPlans(known: readonly RootRecord[], record: PullRecord): Secrets {
  const live = record.roots.filter(
    ({ plan, lastPlanTry }) => plan?.hasChanges && lastPlanTry?.head === record.head && !lastPlanTry.hasFailed,
  );
  const dead = known.filter(({ root }) => !live.some((entry) => entry.root.name === root.name));
  return dropPlans(dead);
}

export function dropPlans(entries: readonly RootRecord[]): Secrets {
  return Object.fromEntries(entries.flatMap(({ root }) => Object.entries(keepPlan(root.name, null))));
}

/** The plan, knowing the operator's secrets as well as its own. */
export function openPlan(services: RecipeServices, { json, secrets, warnings }: SavedPlan): Plan {
  return parsePlan(json, { secrets: [...services.secrets, ...secrets], warnings });
}

function read({ store, keys, run }: Job, name: string): Promise<Buffer | undefined> {
  return readSecret(store.db, keys.sealing, { ref: run.ref, name });
}

function versioned(document: object): Buffer {
  return Buffer.from(JSON.stringify({ version, ...document }));
}

/** The document in today's shape, still to be checked. One that a later release wrote is refused. */
function upgraded(stored: Buffer, upgrade: (unversioned: unknown) => unknown): unknown {
  // The parser's own message would quote a secret.
  const document = parseJson(stored.toString(), z.unknown());
  const pr = z.object({ version: z.number() }).safeParse(document).data?.version;
  if (pr === undefined) return upgrade(document);
  if (pr !== version) throw new Error(`A sealed document has version ${pr}, and this leadline reads ${version}.`);
  return document;
}

/** Two lengths, then the three parts. */
function pack({ json: plain, saved, secrets, warnings, statePlace, engine }: SavedPlan): Buffer {
  const isCompressed = plain.length > maxPlainBytes || undefined;
  const json = isCompressed ? compress(plain) : plain;
  const lengths = Buffer.alloc(8);
  lengths.writeUInt32BE(json.length, 0);
  lengths.writeUInt32BE(saved.length, 4);
  return Buffer.concat([lengths, json, saved, versioned({ secrets, warnings, statePlace, engine, isCompressed })]);
}

function unpack(packed: Buffer | undefined): SavedPlan | undefined {
  if (!packed) return undefined;
  const jsonEnd = 8 + packed.readUInt32BE(0);
  const savedEnd = jsonEnd + packed.readUInt32BE(4);
  // The first release stored only the secrets.
  const upgrade = (notes: unknown): unknown => (Array.isArray(notes) ? { secrets: notes, warnings: [] } : notes);
  const { isCompressed, ...rest } = packedNotes.parse(upgraded(packed.subarray(savedEnd), upgrade));
  const json = packed.subarray(8, jsonEnd);
  return { json: isCompressed ? decompress(json) : json, saved: packed.subarray(jsonEnd, savedEnd), ...rest };
}
