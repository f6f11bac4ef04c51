// Compares the topics that a source gives a table with those that it gave it before.
import { readsTopic } from '../../../compiler/topics.ts';
import type { Source, Table } from '../../../model/plan.ts';
import { topicList } from '../../../runtime/pipeline/table-topics.ts';
import { change, type Change, type Drift, finding, keywordSpan } from '../finding.ts';

type Subscription = Pick<Source, 'name' | 'topics' | 'start'>;

/** What `some` reads and `other` may not. Two patterns that differ cannot be compared, so the pattern stands for itself. */
function readOnlyBy(some: Subscription | undefined, other: Subscription | undefined): string[] {
  const topics = some?.topics;
  if (!topics) return [];
  if ('names' in topics) return topics.names.filter((name) => !other || !readsTopic(other, name));
  const isSame = other?.topics && 'matching' in other.topics && other.topics.matching === topics.matching;
  return isSame ? [] : [`matching ${topics.matching}`];
}

/** `old` is undefined for a source that the table has gained, and `now` for one that it has lost. */
export function compareTopics(old: Subscription | undefined, now: Source | undefined, table: Table): Drift {
  const at = keywordSpan(now ?? table);
  const lost = readOnlyBy(old, now);
  const gained = readOnlyBy(now, old);
  const changes: Change[] = [];
  const note = (message: string): void => void changes.push(change('source-changed', table, at, message));
  if (!old || !now)
    note(`${table.name} ${now ? 'now reads' : 'no longer reads'} the source ${(now ?? old)!.name}`);
  else if (gained.length > 0 && lost.length === 0) note(`${table.name} now reads ${topicList(gained)}`);
  if (old && now && JSON.stringify(old.start) !== JSON.stringify(now.start))
    note(`${now.name} has another START, for the partitions that ${table.name} has not read yet`);
  if (lost.length === 0) return { findings: [], changes };

  const isSure = !now?.topics || 'names' in old!.topics!;
  const instead = gained.length > 0 ? `; ${now!.name} now has ${topicList(gained)}` : '';
  const details = {
    message: `${table.name} ${isSure ? 'would no longer read' : 'may no longer read every'} ${topicList(lost)}${instead}`,
    help: 'check the spelling in TOPIC or, if those messages are no longer wanted, pass --allow topic-dropped',
    harms: [[]],
  };
  return { findings: [finding('topic-dropped', table, at, details)], changes };
}
