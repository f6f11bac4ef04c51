// Shortens the labels of a chart's bars, and keeps them apart.
const MAX_CHARACTERS = 22;
const HEAD_CHARACTERS = 7;

const wordsOf = (label: string): string[] => label.split(/(?<=[a-z\d])(?=[A-Z])|(?<=[^\p{L}\p{N}])/u);

/** How many words all the lists begin with. Each keeps at least one. */
function sharedCount(lists: string[][]): number {
  const isShared = (index: number): boolean =>
    lists.every((words) => index < words.length - 1 && words[index] === lists[0]![index]);
  let count = 0;
  while (isShared(count)) count++;
  return count;
}

function withoutSharedEnds(labels: string[]): string[] {
  const lists = labels.map(wordsOf);
  const head = sharedCount(lists);
  const tail = sharedCount(lists.map((words) => words.slice(head).reverse()));
  return lists.map(
    (words) =>
      `${head > 0 ? '…' : ''}${words.slice(head, words.length - tail).join('')}${tail > 0 ? '…' : ''}`,
  );
}

const withoutMiddle = (label: string): string =>
  label.length > MAX_CHARACTERS
    ? `${label.slice(0, HEAD_CHARACTERS)}…${label.slice(HEAD_CHARACTERS + 1 - MAX_CHARACTERS)}`
    : label;

/** Long labels lose the words that all begin and end with, and then their middles, unless that makes two alike. */
export function shortLabels(labels: string[]): string[] {
  if (labels.every(({ length }) => length <= MAX_CHARACTERS)) return labels;
  const trimmed = labels.length > 1 ? withoutSharedEnds(labels) : labels;
  const cut = trimmed.map(withoutMiddle);
  return new Set(cut).size === cut.length ? cut : trimmed;
}
