import { distance } from 'fastest-levenshtein';

/** The item with exactly this name or, failing that, the only one that differs in letter case alone. */
export function findByName<T>(items: readonly T[], name: string, nameOf: (item: T) => string): T | undefined {
  const exact = items.find((item) => nameOf(item) === name);
  if (exact !== undefined) return exact;
  const lower = name.toLowerCase();
  const loose = items.filter((item) => nameOf(item).toLowerCase() === lower);
  return loose.length === 1 ? loose[0] : undefined;
}

/** The candidate that a mistyped name most likely meant, if any is close. */
export function nearestName(name: string, candidates: Iterable<string>): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[_-]/g, '');
  const wanted = fold(name);
  let best: string | undefined;
  let bestDistance = Math.max(1, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of candidates) {
    const folded = fold(candidate);
    if (Math.abs(folded.length - wanted.length) >= bestDistance) continue;
    const apart = distance(wanted, folded);
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart];
  }
  return best;
}
