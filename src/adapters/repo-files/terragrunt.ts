import type { Tree } from "../../core/model/tree.ts";
import type { Snapshot } from "../../core/roots/snapshot.ts";
import { type Survey, survey } from "../../core/roots/terragrunt/survey.ts";
import { decode } from "../../core/text/decode.ts";
import { finishInTurns } from "./turns.ts";

/** One data file may name the next. */
const maxRounds = 3;
const maxDataBytes = 64 * 1024;
const maxTotalBytes = 32 * 1024 * 1024;
const mayHoldPaths = /\.(json|ya?ml|(tf)?tm?pl)$|\.(tf|tofu)\b/;

/** Which data files and templates hold paths shows only while units are worked out, so that is done again with them. */
export async function surveyTerragrunt(tree: Tree, snapshot: Snapshot): Promise<Survey> {
  const texts = new Map(snapshot.texts);
  let totalBytes = 0;
  for (let round = 0; ; round++) {
    const found = await finishInTurns(survey({ ...snapshot, texts }));
    const wanted = [...found.files.wanted].filter((path) => {
      const entry = tree.entries.get(path);
      if (!mayHoldPaths.test(path) || entry?.kind !== "file" || entry.sizeBytes > maxDataBytes) return false;
      totalBytes += entry.sizeBytes;
      return totalBytes <= maxTotalBytes;
    });
    if (wanted.length === 0 || round === maxRounds) return found;
    for (const [path, bytes] of await tree.read(wanted)) texts.set(path, decode(bytes));
  }
}
