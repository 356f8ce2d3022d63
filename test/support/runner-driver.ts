// A small server for tests that need one as another user, or need to kill it. It takes a JSON file that
// names an operator's settings and a root, plans and applies that, and prints each step's result as a line.
import { readFileSync } from "node:fs";
import { clouds, operatorSchema } from "../../src/clouds/index.ts";
import { openRunner } from "../../src/runner/client.ts";

const { dataDir, operator, target: described } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const print = (value) => console.log(JSON.stringify(value));

const runner = await openRunner({
  dataDir,
  operator: operatorSchema.parse(operator),
  clouds,
  env: process.env,
  log: console.error,
});
const target = { ...described, engine: runner.engines[0] };
const planned = await runner.plan({ target });
if (planned.state === "planned") {
  print(JSON.parse(Buffer.from(planned.json).toString()));
  await runner.startApply("driven", { target, saved: planned.saved });
  print(await runner.watchApply("driven"));
} else {
  print(planned);
}
await runner.close();
