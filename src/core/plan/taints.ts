/** A plan spells `effect` as its cloud does, such as `NO_SCHEDULE`. What is read live has Kubernetes' `NoSchedule`. */
export type Taint = { key: string; value: string; effect: string };

/** A cloud's `NO_SCHEDULE` is Kubernetes' `NoSchedule`. */
export function kubernetesEffect(effect: string): string {
  return effect.replace(/([A-Z])([A-Z]+)_?/g, (_, first: string, rest: string) => first + rest.toLowerCase());
}

/** As `kubectl` and tolerations spell it. */
export function taintText({ key, value, effect }: Taint): string {
  return `${key}${value && `=${value}`}${effect && `:${kubernetesEffect(effect)}`}`;
}

export function labelTexts(labels: Record<string, string>): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}
