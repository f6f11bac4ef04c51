// What members tell the group's leader, and how it shares the partitions out. Processes of different
// versions meet in a rolling deploy, so a subscription may gain fields but never change one.
import { addTo } from '../../../../model/groups.ts';
import { ASSIGNER_PROTOCOL } from '../connection.ts';
import { deal } from './deal.ts';

/** Partitions by topic. */
export type Share = Map<string, number[]>;

export interface Subscription {
  /** Names the tables that the member writes. Members with other tables need every partition too. */
  tables: string;
  /** Each with the number of its partitions that the member has found. */
  topics: [name: string, partitions: number][];
  held: [topic: string, partitions: number[]][];
}

export function encodeSubscription(subscription: Subscription): Buffer {
  return ASSIGNER_PROTOCOL.MemberMetadata.encode({
    version: 0,
    topics: subscription.topics.map(([name]) => name),
    userData: Buffer.from(JSON.stringify(subscription)),
  });
}

export function decodeShare(assignment: Buffer): Share {
  const decoded = assignment.length > 0 ? ASSIGNER_PROTOCOL.MemberAssignment.decode(assignment) : undefined;
  return new Map(Object.entries(decoded?.assignment ?? {}));
}

export function sharesOf(subscriptions: Subscription[]): Share[] {
  const members = subscriptions.map(({ tables, topics, held }) => ({
    tables,
    topics: new Map(topics),
    held: new Map(held.map(([topic, partitions]) => [topic, new Set(partitions)])),
    share: new Map() as Share,
  }));
  for (const tables of new Set(members.map((member) => member.tables))) {
    const peers = members.filter((member) => member.tables === tables);
    const cards = [...new Set(peers.flatMap(({ topics }) => [...topics.keys()]))].sort().flatMap((topic) => {
      const length = Math.max(...peers.map(({ topics }) => topics.get(topic) ?? 0));
      return Array.from({ length }, (_, partition) => ({
        topic,
        partition,
        takers: peers.filter(({ topics }) => partition < (topics.get(topic) ?? 0)),
        holder: peers.find(({ held }) => held.get(topic)?.has(partition)),
      }));
    });
    for (const [index, { share }] of deal(cards).entries())
      addTo(share, cards[index]!.topic, cards[index]!.partition);
  }
  return members.map(({ share }) => share);
}

/** The leader's work: each member's assignment, by its id. */
export function assign(members: { memberId: string; subscription: Buffer }[]): Map<string, Buffer> {
  const { MemberMetadata, MemberAssignment } = ASSIGNER_PROTOCOL;
  const shares = sharesOf(
    members.map(
      ({ subscription }) => JSON.parse(String(MemberMetadata.decode(subscription)!.userData)) as Subscription,
    ),
  );
  return new Map(
    members.map(({ memberId }, index) => [
      memberId,
      MemberAssignment.encode({
        version: 0,
        assignment: Object.fromEntries(shares[index]!),
        userData: Buffer.alloc(0),
      }),
    ]),
  );
}
