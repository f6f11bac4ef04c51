// The subscriptions that members send to the group's leader, and how the leader assigns partitions. Processes of
// different versions meet in a rolling deploy, so a subscription may gain fields but never change one.
import { addTo, groupBy } from '../../../base/collections.ts';
import { EVERY_PROCESS } from '../../../model/warehouse.ts';
import { ASSIGNER_PROTOCOL } from '../connection.ts';

/** A member's partitions, by feed. */
export type MemberAssignment = Map<string, number[]>;

/**
 * A feed is one topic as it is read into one table. Its partitions are divided among the members that subscribe to it.
 */
export function feedOf(table: string, topic: string): string {
  return `${table}/${topic}`;
}

/** A topic's name cannot contain a slash. */
function topicOf(feed: string): string {
  return feed.slice(feed.lastIndexOf('/') + 1);
}

export interface Subscription {
  /** Each feed, with the number of its partitions that the member has found. */
  topics: [feed: string, partitions: number][];
  /** The partitions that the member owned before this rebalance. */
  held: [feed: string, partitions: number[]][];
  /** Two members share a feed only if each has seen the other's id in its warehouse. */
  presence?: { id: string; seen: string[] };
}

export function encodeSubscription(subscription: Subscription): Buffer {
  return ASSIGNER_PROTOCOL.MemberMetadata.encode({
    version: 0,
    topics: [...new Set(subscription.topics.map(([feed]) => topicOf(feed)))],
    userData: Buffer.from(JSON.stringify(subscription)),
  });
}

export function decodeSubscription(bytes: Buffer): Subscription {
  return JSON.parse(String(ASSIGNER_PROTOCOL.MemberMetadata.decode(bytes)!.userData)) as Subscription;
}

/** Kafka's own tools read `partitions`. `byFeed` is undefined if the member has been given nothing that says which tables it is for. */
export function decodeAssignment(bytes: Buffer): {
  partitions: { topic: string; partition: number }[];
  byFeed: MemberAssignment | undefined;
} {
  const decoded = bytes.length > 0 ? ASSIGNER_PROTOCOL.MemberAssignment.decode(bytes) : undefined;
  const text = decoded?.userData.toString();
  return {
    partitions: Object.entries(decoded?.assignment ?? {}).flatMap(([topic, partitions]) =>
      partitions.map((partition) => ({ topic, partition })),
    ),
    byFeed: text ? new Map(JSON.parse(text) as [string, number[]][]) : undefined,
  };
}

function encodeAssignment(assignment: MemberAssignment): Buffer {
  const byTopic = new Map<string, number[]>();
  for (const [topic, feeds] of groupBy(assignment, ([feed]) => topicOf(feed)))
    byTopic.set(topic, [...new Set(feeds.flatMap(([, partitions]) => partitions))]);
  return ASSIGNER_PROTOCOL.MemberAssignment.encode({
    version: 0,
    assignment: Object.fromEntries(byTopic),
    userData: Buffer.from(JSON.stringify([...assignment])),
  });
}

interface Subscriber {
  index: number;
  presence: Subscription['presence'];
  feeds: Map<string, number>;
  held: Map<string, Set<number>>;
  assignment: MemberAssignment;
}

type FeedPartition = AssignablePartition<Subscriber> & { feeds: string[] };

/** A copy of a warehouse has the markers of the original's processes, so each member must have seen the other. */
function arePeers({ presence: a }: Subscriber, { presence: b }: Subscriber): boolean {
  const sees = (seen: string[], id: string): boolean => seen.includes(id) || seen.includes(EVERY_PROCESS);
  return a !== undefined && b !== undefined && sees(a.seen, b.id) && sees(b.seen, a.id);
}

/**
 * Feeds of one topic with the same candidates are assigned together, so that a partition is fetched once for all their
 * tables.
 */
function assignablePartitions(members: Subscriber[]): FeedPartition[] {
  const assignables = new Map<string, FeedPartition>();
  for (const feed of [...new Set(members.flatMap(({ feeds }) => [...feeds.keys()]))].sort()) {
    const readers = members.filter(({ feeds }) => feeds.has(feed));
    const byWarehouse = groupBy(readers, (one) =>
      readers.find((other) => other === one || arePeers(one, other)),
    );
    for (const peers of byWarehouse.values()) {
      const count = Math.max(...peers.map(({ feeds }) => feeds.get(feed)!));
      for (let partition = 0; partition < count; partition++) {
        const candidates = peers.filter(({ feeds }) => partition < feeds.get(feed)!);
        const key = JSON.stringify([topicOf(feed), partition, candidates.map(({ index }) => index)]);
        const assignable = assignables.get(key) ?? { partition, candidates, feeds: [] };
        assignable.currentOwner ??= candidates.find(({ held }) => held.get(feed)?.has(partition));
        assignable.feeds.push(feed);
        assignables.set(key, assignable);
      }
    }
  }
  return [...assignables.values()];
}

/** In each warehouse, every partition of every feed goes to exactly one member. */
export function assignmentsOf(subscriptions: Subscription[]): MemberAssignment[] {
  const members = subscriptions.map(({ topics, held, presence }, index): Subscriber => ({
    index,
    presence,
    feeds: new Map(topics),
    held: new Map(held.map(([feed, partitions]) => [feed, new Set(partitions)])),
    assignment: new Map(),
  }));
  const assignables = assignablePartitions(members);
  for (const [index, { assignment }] of assignPartitions(assignables).entries()) {
    const { feeds, partition } = assignables[index]!;
    for (const feed of feeds) addTo(assignment, feed, partition);
  }
  return members.map(({ assignment }) => assignment);
}

/** Run by the group's leader. Returns each member's encoded assignment, by member id. */
export function assign(members: { memberId: string; subscription: Buffer }[]): Map<string, Buffer> {
  const assignments = assignmentsOf(members.map(({ subscription }) => decodeSubscription(subscription)));
  return new Map(members.map(({ memberId }, index) => [memberId, encodeAssignment(assignments[index]!)]));
}

interface AssignablePartition<Owner> {
  partition: number;
  /** The members or workers that may read the partition. Never empty. */
  candidates: Owner[];
  currentOwner?: Owner | undefined;
}

/**
 * Returns an owner for each partition. The load is even, and as few partitions as possible change owner. The partitions
 * must be ordered by topic. This assigns partitions both to processes and to a process's workers.
 */
export function assignPartitions<Owner>(assignables: AssignablePartition<Owner>[]): Owner[] {
  const loads = new Map<Owner, number>();
  const loadOf = (owner: Owner): number => loads.get(owner) ?? 0;
  const leastLoaded = ({ candidates }: AssignablePartition<Owner>): Owner =>
    candidates.reduce((a, b) => (loadOf(b) < loadOf(a) ? b : a));
  const owners: Owner[] = [];
  const give = (index: number, owner: Owner): void => {
    if (index in owners) loads.set(owners[index]!, loadOf(owners[index]!) - 1);
    owners[index] = owner;
    loads.set(owner, loadOf(owner) + 1);
  };

  for (const [index, { currentOwner, candidates }] of assignables.entries()) {
    if (currentOwner !== undefined && candidates.includes(currentOwner)) give(index, currentOwner);
  }
  for (const [index, assignable] of assignables.entries())
    if (!(index in owners)) give(index, leastLoaded(assignable));
  // Moving partitions of each topic in turn spreads a busy topic, instead of moving it whole.
  const byPartition = [...assignables.entries()].sort(([, a], [, b]) => a.partition - b.partition);
  const held = groupBy(byPartition, ([index]) => owners[index]!);
  const moveFromMostLoaded = (): boolean =>
    [...held]
      .sort(([a], [b]) => loadOf(b) - loadOf(a))
      .some(([owner, own]) => {
        const at = own.findIndex(([, assignable]) => loadOf(owner) - loadOf(leastLoaded(assignable)) > 1);
        for (const [index, assignable] of at < 0 ? [] : own.splice(at, 1))
          give(index, leastLoaded(assignable));
        return at >= 0;
      });
  while (moveFromMostLoaded());
  return owners;
}
