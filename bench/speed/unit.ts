// The wait for the comment on a Terragrunt unit of 200 resources, beside bare `terragrunt plan`.
import "../../test/support/tools/terragrunt.ts";
import { compared, interleave } from "./figures.ts";
import { leadlineAnswer, openTrack } from "./track.ts";
import { largeUnit } from "./workloads.ts";

export async function measureUnit() {
  await using track = await openTrack();
  const { world, tofu } = track;
  const { base, change, says } = largeUnit();
  for (const unit of ["live/names", "live/teams"]) await track.provision(base, [unit], tofu.terragrunt);
  world.google.delay(/^(?!.*computeMetadata)/, 100);
  const repo = await world.repo("acme/infra", base);

  async function openPull(round) {
    // No two PRs have the same files, so leadline has seen none of them before.
    const files = Object.fromEntries(Object.entries(change).map(([path, text]) => [path, `${text}# ${round}\n`]));
    const ask = () => repo.open({ by: "bob", files, title: `Change ${round}` });
    return (await track.timeAnswer(ask, leadlineAnswer, says)).answerMs;
  }
  const contenders = {
    "bare terragrunt plan": () => track.timeBare({ ...base, ...change }, ["live/teams"], [["plan"]], tofu.terragrunt),
    "leadline, new PR": openPull,
  };
  return compared(await interleave(contenders, { rounds: 3, warmsUp: true }));
}
