import { isDriftChecked } from "../core/report/drift.ts";
import { loadOperatorConfig } from "../adapters/operator-config.ts";
import { examineOutboundProxy } from "../adapters/outbound.ts";
import { readRepoConfig } from "../adapters/repo-files/config.ts";
import type { StoreLocation } from "../adapters/store/store.ts";
import type { Environment } from "../core/config/environment.ts";
import { judgeMemory } from "../core/diagnosis/memory.ts";
import { operatorSchemaFor } from "../core/config/operator.ts";
import { type Diagnosis, failed, failedBy, ok, skipped, warning } from "../core/diagnosis/diagnosis.ts";
import { md } from "../core/text/text.ts";
import type { Cloud } from "../ports/cloud.ts";
import type { Forge } from "../ports/forge.ts";
import { examineApp } from "./app.ts";
import { examineGit, examineSandbox } from "./programs.ts";
import { type Examined, examineRepository, type Installation } from "./repository.ts";
import { examineStore } from "./store.ts";
import { inFolder, onGitHub } from "./subject.ts";

export type Examination = {
  env: Environment;
  clouds: readonly Cloud[];
  location: StoreLocation;
  /** The container's limit. */
  memoryMb?: number;
  /** Missing if no App is configured, or `faults` says what is wrong with its settings. */
  github: Forge | undefined;
  faults: Diagnosis[];
  subject: { dir: string } | { name: string } | undefined;
};

export type Report = { installation: Diagnosis[]; repository: Diagnosis[] };

const noApp = md`No GitHub App is configured.`;
const makeApp = md`Run ${"leadline serve"} and open its page, or set ${"APP_ID"}, ${"PRIVATE_KEY"} and ${"WEBHOOK_SECRET"}.`;

/** Changes nothing, and takes no lock. A folder that cannot be read is a UserError, and all else a diagnosis. */
export async function examine(examination: Examination): Promise<Report> {
  await using cleanup = new AsyncDisposableStack();
  const { github, subject } = examination;
  const repository: Diagnosis[] = [];
  let examined: Examined | undefined;
  if (subject && "dir" in subject) {
    examined = await inFolder(subject.dir);
  } else if (subject && github) {
    const fix = md`Check its name, and that the App is installed on it.`;
    const note = (error: unknown): undefined => void repository.push(failedBy("app", error, fix));
    examined = await onGitHub(github, subject.name, cleanup).catch(note);
  } else if (subject) {
    repository.push(failed("app", md`It takes the App to fetch ${subject.name}.`, md`Clone it, and use ${"--repo"}.`));
  }

  const { found, installation } = await examineInstallation(examination, examined);
  if (examined) repository.push(...(await examineRepository(examined, installation)));
  const matters = (diagnosis: Diagnosis): boolean => !installation.doctors?.some((each) => each.isMoot?.(diagnosis));
  return { installation: found.filter(matters), repository };
}

async function examineInstallation(
  { env, clouds, location, memoryMb = Infinity, github, faults }: Examination,
  examined: Examined | undefined,
): Promise<{ found: Diagnosis[]; installation: Installation }> {
  const proxy = examineOutboundProxy(env);
  const found = [...faults, ...(proxy ? [proxy] : [])];
  const note = (error: unknown): undefined => void found.push(failedBy("settings", error, md`Try again.`));
  const operator = await loadOperatorConfig(env, clouds).catch(note);
  if (operator && env.LEADLINE_CONFIG) found.push(ok("settings", md`${env.LEADLINE_CONFIG} is valid.`));
  if (github && !env.LEADLINE_URL) {
    const text = md`${"LEADLINE_URL"} is not set, so comments and statuses link to no run page.`;
    found.push(warning("settings", text, md`Set it to the server's public address.`));
  }

  const doctors = await Promise.all(clouds.map((cloud) => cloud.doctor(env)));
  const [ofApp, git, sandbox, store, ofClouds] = await Promise.all([
    github && examineAppFor(github, examined, { env, location }),
    examineGit(),
    examineSandbox(operator ?? operatorSchemaFor(clouds).parse({}), env, clouds),
    examineStore(location, env.LEADLINE_SECRET_KEY),
    operator && Promise.all(doctors.map((doctor) => doctor.examineInstallation(operator))),
  ]);
  const memory = operator && judgeMemory(operator.limits, memoryMb);
  const machine = [git, sandbox.diagnosis, ...(memory ? [memory] : []), ...store, ...(ofClouds?.flat() ?? [])];
  if (github || faults.length > 0) found.push(...(ofApp ?? []), ...machine);
  else if (!examined) found.push(failed("app", noApp, makeApp), ...machine);
  else found.push(skipped("app", md`${noApp} So only the repository can fail.`, makeApp), ...machine.map(softened));

  const isAppKnown = ofApp?.[0]?.state === "ok";
  const appOwner = isAppKnown ? (await github?.app())?.owner : undefined;
  return {
    found,
    installation: {
      operator,
      appOwner,
      github: isAppKnown ? github : undefined,
      engines: sandbox.engines,
      doctors,
    },
  };
}

async function examineAppFor(
  github: Forge,
  examined: Examined | undefined,
  { env, location }: Pick<Examination, "env" | "location">,
): Promise<Diagnosis[]> {
  const config = examined && (await readRepoConfig(examined.tree).catch(() => undefined));
  const checksDrift = config !== undefined && isDriftChecked(config);
  return examineApp(github, {
    repo: examined?.name,
    checksDrift,
    merges: Boolean(config?.automerge),
    takesProwEvents: Boolean(env.LEADLINE_PROW_SECRET),
    location,
  });
}

/** Someone who checks a repository from their laptop is not running the server there. */
function softened(diagnosis: Diagnosis): Diagnosis {
  return diagnosis.state === "failed" ? { ...diagnosis, state: "warning" } : diagnosis;
}
