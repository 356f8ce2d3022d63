import type { Tree } from "../../core/model/tree.ts";
import type { Snapshot } from "../../core/roots/snapshot.ts";
import { type Survey, survey } from "../../core/roots/terragrunt/survey.ts";
import { decode } from "../../core/text/decode.ts";
import { finishInTurns } from "./turns.ts";

/** One data file may name the next. */
const maxRounds = 3;
const maxDataBytes = 64 * 1024;
const maxFilesInRound = 5000;

/** Which YAML and JSON files hold paths shows only while units are worked out, so that is done again with them. */
export async function surveyTerragrunt(tree: Tree, snapshot: Snapshot): Promise<Survey> {
  const texts = new Map(snapshot.texts);
  for (let round = 0; ; round++) {
    const found = await finishInTurns(survey({ ...snapshot, texts }));
    const wanted = [...found.files.wanted].filter((path) => {
      const entry = tree.entries.get(path);
      return /\.(json|ya?ml)$/.test(path) && entry?.kind === "file" && entry.sizeBytes <= maxDataBytes;
    });
    if (wanted.length === 0 || round === maxRounds) return found;
    for (const [path, bytes] of await tree.read(wanted.slice(0, maxFilesInRound))) texts.set(path, decode(bytes));
  }
}
