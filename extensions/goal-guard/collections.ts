// Counting, grouping and remembering, which Node 20 has no built-ins for.

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

export function groupBy<T, Key>(items: T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(item);
  }
  return groups;
}

/** The first item with each key. */
export function distinctBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  const seen = new Set<string>();
  return items.filter((item) => !seen.has(keyOf(item)) && seen.add(keyOf(item)));
}

export function tally(keys: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const key of keys) countUp(counts, key);
  return counts;
}

export function countUp(counts: Map<string, number>, key: string): number {
  const count = (counts.get(key) ?? 0) + 1;
  counts.set(key, count);
  return count;
}

/** Remembers each owner's last answer, until it asks under another key. A failure is forgotten. */
export function createLastAnswerCache<T>(): (owner: object, key: unknown, load: () => Promise<T>) => Promise<T> {
  const latest = new WeakMap<object, { key: unknown; answer: Promise<T> }>();
  return (owner, key, load) => {
    const known = latest.get(owner);
    if (known && known.key === key) return known.answer;
    const answer = load();
    latest.set(owner, { key, answer });
    answer.catch(() => latest.delete(owner));
    return answer;
  };
}
