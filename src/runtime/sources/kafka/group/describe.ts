import type { Address } from '../address.ts';
import type { Cluster } from '../cluster.ts';
import { describeRequest } from '../protocol/group.ts';
import { refusal } from '../retry.ts';
import { decodeShare, type Share } from './assignor.ts';

export interface Member {
  clientId: string;
  host: string;
  /** Empty during a rebalance. */
  share: Share;
}

export async function coordinatorOf(cluster: Cluster, groupId: string): Promise<Address> {
  const { coordinator } = await cluster.askAny(`group ${groupId}`, ({ stock }) =>
    stock.findGroupCoordinator({ groupId, coordinatorType: 0 }),
  );
  return coordinator;
}

export async function membersOf(cluster: Cluster, groupId: string): Promise<Member[]> {
  const subject = `group ${groupId}`;
  const { errorCode, members } = await cluster.ask(
    await coordinatorOf(cluster, groupId),
    subject,
    (connection) => connection.send(describeRequest(groupId)),
  );
  if (errorCode !== 0) throw refusal(errorCode, subject);
  return members.map(({ clientId, host, assignment }) => ({
    clientId,
    host: host.replace(/^\//, ''),
    share: decodeShare(assignment),
  }));
}
