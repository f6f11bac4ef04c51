/** Adds a value to the list under `key`, and creates the list if there is none. */
export function addTo<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  const group = groups.get(key);
  if (group === undefined) groups.set(key, [value]);
  else group.push(value);
}

/** The value under `key`. If there is none, `compute` makes it and the map keeps it. */
export function getOrCompute<K, V>(map: Map<K, V> | WeakMap<K & object, V>, key: K, compute: () => V): V {
  const entries = map as Map<K, V>;
  if (!entries.has(key)) entries.set(key, compute());
  return entries.get(key)!;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<K, V>(values: Iterable<V>, keyOf: (value: V) => K): Map<K, V[]> {
  const groups = new Map<K, V[]>();
  for (const value of values) addTo(groups, keyOf(value), value);
  return groups;
}

/** Groups neighbours that have the same key, and so keeps the order of the values. */
export function runsOf<V>(values: V[], keyOf: (value: V) => string): V[][] {
  const runs: V[][] = [];
  for (const value of values) {
    const last = runs.at(-1);
    if (last && keyOf(last[0]!) === keyOf(value)) last.push(value);
    else runs.push([value]);
  }
  return runs;
}

export function sum<T>(items: readonly T[], amountOf: (item: T) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

/** The `starts` and all that `nextOf` leads to from them, breadth first. The graph may have cycles. */
export function reachable<T>(starts: Iterable<T>, nextOf: (item: T) => Iterable<T>): T[] {
  const reached = new Set(starts);
  for (const item of reached) for (const next of nextOf(item)) reached.add(next);
  return [...reached];
}
