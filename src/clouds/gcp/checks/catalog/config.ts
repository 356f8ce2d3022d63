import type { CheckNote } from "../../../../core/checks/check.ts";
import type { MaskedText } from "../../../../core/checks/masked-text.ts";
import { labelTexts, taintText } from "../../../../core/plan/taints.ts";
import { md, own, series, type Text } from "../../../../core/text/text.ts";
import type { PlannedConfig, Setting } from "../expectation/schema.ts";
import type { CheckFacts } from "../facts.ts";
import type { Limits, LivePool } from "../readings.ts";

type Config = Omit<PlannedConfig, "sensitive">;

type Comparison = {
  setting: Setting;
  name: string;
  /** Its word in the sentence that says all is well, which leaves out the minor settings. */
  topic?: string;
  isList?: true;
  /** The setting as a set of strings, or nothing where the plan does not tell. */
  values: (config: Config) => string[] | undefined;
};

const comparisons: Comparison[] = [
  { setting: "machineType", name: "machine type", topic: "machine type", values: (it) => one(it.machineType) },
  { setting: "diskType", name: "disk type", topic: "disk", values: (it) => one(it.diskType) },
  { setting: "diskSizeGb", name: "disk size", values: (it) => one(it.diskSizeGb, (size) => `${size} GB`) },
  { setting: "imageType", name: "image", values: (it) => one(it.imageType?.toUpperCase()) },
  { setting: "isSpot", name: "provisioning", values: (it) => one(it.isSpot, (spot) => (spot ? "spot" : "standard")) },
  { setting: "taints", name: "taints", topic: "taints", isList: true, values: (it) => it.taints?.map(taintText) },
  {
    setting: "labels",
    name: "labels",
    topic: "labels",
    isList: true,
    values: (it) => it.labels && labelTexts(it.labels),
  },
  {
    setting: "serviceAccount",
    name: "service account",
    topic: "service account",
    values: (it) => one(it.serviceAccount),
  },
  {
    setting: "autoscaling",
    name: "autoscaling",
    topic: "autoscaling",
    values: (it) => one(it.autoscaling, limitsText),
  },
  { setting: "zones", name: "zones", isList: true, values: (it) => it.zones },
];

/** GKE taints and labels pools by itself, as for GPUs, TPUs, Arm, Windows and its sandbox. */
const addedByGke =
  /^(?:(?:[a-z.-]+\.)?(?:gke\.io|google\.com)\/|nvidia\.com\/|node\.kubernetes\.io\/|kubernetes\.io\/arch=)/;

/** Each changed pool's settings, read from the pool itself, are the plan's. */
export function checkConfig({ pools, wording }: CheckFacts): CheckNote[] {
  const compared = pools.flatMap(({ label, expected, live }) =>
    live && expected && !expected.isUnfinished ? [{ label, planned: expected.config, live }] : [],
  );
  const failures = compared.flatMap(({ label, planned, live }): CheckNote[] => {
    const differences = comparisons.flatMap((comparison) => differ(comparison, planned, live, wording));
    if (differences.length === 0) return [];
    return [{ state: "failed", text: wording.say`Pool ${label} differs from the plan: ${series(differences)}.` }];
  });
  if (failures.length > 0 || compared.length === 0) return failures;

  const wasCompared = ({ values }: Comparison): boolean => compared.some(({ planned }) => values(planned));
  const [first, ...rest] = comparisons.filter(wasCompared).flatMap(({ topic }) => topic ?? []);
  if (first === undefined) return [];
  const topics = series([first.charAt(0).toUpperCase() + first.slice(1), ...rest].map(own));
  return [{ state: "passed", text: md`${topics} ${rest.length === 0 ? md`matches` : md`match`} the plan.` }];
}

function differ(comparison: Comparison, planned: PlannedConfig, live: LivePool, { say, list }: MaskedText): Text[] {
  const wanted = comparison.values(planned);
  if (!wanted) return [];
  const actual = comparison.values({ ...live, autoscaling: live.autoscaling ?? "off" }) ?? [];
  const lacking = wanted.filter((value) => !actual.includes(value));
  const extra = actual.filter((value) => !wanted.includes(value) && !addedByGke.test(value));
  const name = own(comparison.name);
  if (lacking.length + extra.length === 0) return [];
  if (planned.sensitive.includes(comparison.setting)) return [md`a sensitive value in its ${name} is not the same`];
  if (!comparison.isList) return [say`its ${name} is ${actual[0] ?? md`not set`} instead of ${list(wanted)}`];
  return [
    ...(lacking.length > 0 ? [md`its ${name} lack ${list(lacking)}`] : []),
    ...(extra.length > 0 ? [md`its ${name} also include ${list(extra)}`] : []),
  ];
}

function limitsText(limits: Limits | "off"): string {
  if (limits === "off") return limits;
  return `${limits.min}–${limits.max} ${limits.per === "zone" ? "per zone" : "in all"}`;
}

function one<T>(value: T | undefined, spell: (value: T) => string = String): string[] | undefined {
  return value === undefined || value === "" ? undefined : [spell(value)];
}
