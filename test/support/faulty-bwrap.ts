import { chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { writeTree } from "./runner.ts";
import { bwrap } from "./tools/programs.ts";

/**
 * A cache folder for `XDG_CACHE_HOME`, in which the real bubblewrap can be made to fail as it sets up a step:
 * it is asked to mount a file that is gone.
 */
export function faultyBwrap() {
  const prefix = dirname(dirname(bwrap));
  const tools = dirname(prefix);
  const cache = mkdtempSync(join(tmpdir(), "leadline-"));
  const faults = join(cache, "faults");
  mkdirSync(faults);
  chmodSync(faults, 0o777);

  const script = `#!/bin/bash
    [ -d /real-bwrap ] || exec ${bwrap} --ro-bind ${prefix} /real-bwrap --bind ${faults} /faults "$@"
    for fault in /faults/*; do
      command=\${fault##*/}
      [[ " $* " == *"/bin/\${command%.*} "* ]] && rm "$fault" && set -- --ro-bind /gone /gone "$@" && break
    done
    exec /real-bwrap/bin/bwrap "$@"`;
  const others = readdirSync(tools).filter((name) => name !== basename(prefix));
  writeTree(join(cache, "leadline/tools"), {
    ...Object.fromEntries(others.map((name) => [name, { link: join(tools, name) }])),
    [`${basename(prefix)}/bin/bwrap`]: script,
  });

  return {
    cache,
    /** The next starts of a command, such as `tofu plan`, fail. */
    fail(command, times) {
      for (let count = 0; count < times; count++) writeFileSync(join(faults, `${command}.${count}`), "");
    },
    /** The faults that no step has met yet. */
    left: () => readdirSync(faults),
    close: () => rmSync(cache, { recursive: true, force: true }),
  };
}
