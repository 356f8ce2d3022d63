/** The answer to one question put to a cloud or to Kubernetes. `reason` is outside text: mask and escape it. */
export type Reading<T> = { state: "found"; value: T } | { state: "missing" } | { state: "unreadable"; reason: string };

export function valueOf<T>(reading: Reading<T> | undefined): T | undefined {
  return reading?.state === "found" ? reading.value : undefined;
}
