export type ExpiringCache<Value> = {
  /** Callers that overlap share one load. A failure is not kept. */
  get(key: string, load: () => Promise<{ value: Value; keepMs: number }>): Promise<Value>;
  delete(key: string): void;
  clear(): void;
};

export function expiringCache<Value>(): ExpiringCache<Value> {
  const entries = new Map<string, { value: Promise<Value>; expiresAt: number }>();
  return {
    get(key, load) {
      const cached = entries.get(key);
      if (cached && cached.expiresAt > Date.now()) return cached.value;
      for (const [other, { expiresAt }] of entries) if (expiresAt <= Date.now()) entries.delete(other);

      const entry: { value: Promise<Value>; expiresAt: number } = {
        expiresAt: Infinity,
        value: load().then(
          ({ value, keepMs }) => {
            entry.expiresAt = Date.now() + keepMs;
            return value;
          },
          (error: unknown) => {
            entry.expiresAt = 0;
            throw error;
          },
        ),
      };
      entries.set(key, entry);
      return entry.value;
    },
    delete: (key) => void entries.delete(key),
    clear: () => entries.clear(),
  };
}
