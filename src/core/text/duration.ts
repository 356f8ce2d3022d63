import { md, type Text } from "./text.ts";

/** "48 s", "3 min 5 s" or "1 h 2 min". */
export function duration(ms: number): Text {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return md`${seconds} s`;
  if (minutes >= 60) return md`${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  return seconds % 60 === 0 ? md`${minutes} min` : md`${minutes} min ${seconds % 60} s`;
}
