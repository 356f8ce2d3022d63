import { listedPeople, readOwnership } from "../core/owners/ownership.ts";
import type { Files } from "./clone.ts";

/** The people that the OWNERS files among these name, without Apps and whatever else cannot be a person's login. */
export async function peopleNamedIn(files: Files): Promise<string[]> {
  const texts = new Map<string, Uint8Array>();
  for (const [path, content] of Object.entries(files)) {
    if (typeof content === "string" && /(?:^|\/)OWNERS(?:_ALIASES)?$/.test(path)) texts.set(path, Buffer.from(content));
  }
  const ownership = await readOwnership({
    entries: new Map([...texts].map(([path, bytes]) => [path, { kind: "file", sizeBytes: bytes.length }])),
    read: async (paths) => new Map([...texts].filter(([path]) => paths.includes(path))),
  });
  return [...listedPeople(ownership)].filter((login) => /^[\w-]+$/.test(login));
}
