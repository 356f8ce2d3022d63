const spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** On a terminal, keeps a line with the seconds so far on stderr until `work` ends. Elsewhere it shows nothing. */
export async function during<Result>(activity: string, work: Promise<Result>): Promise<Result> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === "dumb") return work;
  const startMs = Date.now();
  let tick = 0;
  const timer = setInterval(() => {
    const line = `${spinner[tick++ % spinner.length]} ${activity} (${Math.round((Date.now() - startMs) / 1000)} s)`;
    stderr.clearLine(0);
    // The cursor goes back to the start, so that anything else that is printed overwrites the line.
    stderr.write(`${line.slice(0, (stderr.columns || 80) - 1)}\r`);
  }, 150);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    stderr.clearLine(0);
  }
}
