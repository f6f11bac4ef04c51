// Membership of a consumer group. The group only divides the work: if two processes both read a partition, they waste
// effort and the table refuses the second commit. So no failure here is fatal.
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../../model/errors.ts';
import type { Address } from '../address.ts';
import type { Cluster } from '../cluster.ts';
import type { Negotiated } from '../connection.ts';
import {
  heartbeatRequest,
  joinRequest,
  leaveRequest,
  syncRequest,
  type Membership,
  describeRequest,
} from '../protocol/group.ts';
import { Backoff, ERROR_CODE, brokerError } from '../retry.ts';
import {
  assign,
  decodeAssignment,
  encodeSubscription,
  type MemberAssignment,
  type Subscription,
  decodeSubscription,
} from './assignor.ts';

/** This is also how soon a member learns of a rebalance. */
const HEARTBEAT_MS = 500;
const BEFORE_JOIN_TIMEOUT_MS = 3000;
const LEAVE_TIMEOUT_MS = 1000;

export interface MemberOptions {
  groupId: string;
  sessionMs: number;
  /** Called at each heartbeat. A change starts a rebalance. */
  subscription: () => Omit<Subscription, 'held'>;
  /** Called before each join, which is the last moment at which the member surely owns its partitions. */
  beforeJoin: () => Promise<void>;
  /** Receives undefined if the leader's assignment does not say which tables it is for. */
  onAssignment: (assignment: MemberAssignment | undefined) => void;
  /** Called if Kafka refuses the member for good. No callback is called after this. */
  onRefused: (error: UserError) => void;
}

export class GroupMember {
  readonly #options: MemberOptions;
  readonly #cluster: Cluster;
  readonly #leaving = new AbortController();
  readonly #backoff: Backoff;
  readonly #membership: Membership;
  #coordinator: Address | undefined;
  #assignment: MemberAssignment = new Map();
  /** The subscription of the last join, as JSON. Undefined when the member has to join again. */
  #joinedWith: string | undefined;

  /** `cluster` must not be shared, because a join blocks its connection. */
  constructor(cluster: Cluster, warn: (message: string) => void, options: MemberOptions) {
    this.#options = options;
    this.#cluster = cluster;
    this.#backoff = new Backoff(warn, this.#leaving.signal);
    this.#membership = { groupId: options.groupId, generation: -1, memberId: '' };
  }

  /** Resolves when the member leaves or is refused. */
  async run(): Promise<void> {
    try {
      for (;;) {
        await this.#backoff.retry(() => this.#step());
        if (this.#joinedWith !== undefined) await this.#backoff.wait(HEARTBEAT_MS);
      }
    } catch (error) {
      if (this.#leaving.signal.aborted) return;
      if (!(error instanceof UserError)) throw error;
      this.#options.onRefused(error);
    }
  }

  /** Leaves the group, so that the other members need not wait for the session to time out. */
  async leave(otherConnections: Cluster): Promise<void> {
    this.#leaving.abort();
    this.#cluster.close();
    if (!this.#coordinator || this.#membership.memberId === '') return;
    const left = otherConnections.send(this.#coordinator, 'the group', leaveRequest(this.#membership));
    await Promise.race([left.catch(() => {}), sleep(LEAVE_TIMEOUT_MS, undefined, { ref: false })]);
  }

  async #step(): Promise<void> {
    try {
      this.#coordinator ??= await coordinatorOf(this.#cluster, this.#membership.groupId);
      if (this.#joinedWith !== JSON.stringify(this.#options.subscription())) await this.#join();
      else this.#isStillMember(await this.#send(heartbeatRequest(this.#membership)));
    } catch (error) {
      if (!this.#leaving.signal.aborted) this.#coordinator = undefined;
      throw error;
    }
  }

  async #join(): Promise<void> {
    const { sessionMs, beforeJoin, onAssignment } = this.#options;
    this.#joinedWith = undefined;
    await Promise.race([beforeJoin(), sleep(BEFORE_JOIN_TIMEOUT_MS, undefined, { ref: false })]);
    const wanted = this.#options.subscription();
    const rebalanceMs = sessionMs + BEFORE_JOIN_TIMEOUT_MS;
    const subscription = encodeSubscription({ ...wanted, held: [...this.#assignment] });
    const joined = await this.#send(joinRequest(this.#membership, { sessionMs, rebalanceMs }, subscription));
    this.#membership.memberId = joined.memberId || this.#membership.memberId;
    if (!this.#isStillMember(joined)) return;
    this.#membership.generation = joined.generation;
    const synced = await this.#send(syncRequest(this.#membership, assign(joined.members), rebalanceMs));
    if (!this.#isStillMember(synced)) return;
    this.#joinedWith = JSON.stringify(wanted);
    const { byFeed } = decodeAssignment(synced.assignment);
    this.#assignment = byFeed ?? (new Map() as MemberAssignment);
    onAssignment(byFeed);
  }

  /** Handles a response's error code. Returns false if the member has to join again. */
  #isStillMember({ errorCode }: { errorCode: number }): boolean {
    if (errorCode === 0) return true;
    const { unknownMember, memberIdRequired, rebalancing, illegalGeneration } = ERROR_CODE;
    if (errorCode === unknownMember) {
      this.#membership.memberId = '';
      this.#assignment = new Map();
    } else if (errorCode !== memberIdRequired && errorCode !== rebalancing && errorCode !== illegalGeneration)
      throw brokerError(errorCode, `group ${this.#membership.groupId}`);
    this.#joinedWith = undefined;
    return false;
  }

  #send<T extends { throttleMs: number }>(request: Negotiated<T>): Promise<T> {
    return this.#cluster.send(this.#coordinator!, `group ${this.#membership.groupId}`, request);
  }
}

export interface MemberDescription {
  clientId: string;
  host: string;
  /** Kafka reports neither this nor the partitions during a rebalance. */
  presenceId: string | undefined;
  partitions: { topic: string; partition: number }[];
}

export async function coordinatorOf(cluster: Cluster, groupId: string): Promise<Address> {
  const { coordinator } = await cluster.requestAny(`group ${groupId}`, ({ kafkajs }) =>
    kafkajs.findGroupCoordinator({ groupId, coordinatorType: 0 }),
  );
  return coordinator;
}

export async function membersOf(cluster: Cluster, groupId: string): Promise<MemberDescription[]> {
  const subject = `group ${groupId}`;
  const coordinator = await coordinatorOf(cluster, groupId);
  const { errorCode, members } = await cluster.send(coordinator, subject, describeRequest(groupId));
  if (errorCode !== 0) throw brokerError(errorCode, subject);
  return members.map(({ clientId, host, subscription, assignment }) => ({
    clientId,
    host: host.replace(/^\//, ''),
    presenceId: subscription.length > 0 ? decodeSubscription(subscription).presence?.id : undefined,
    partitions: decodeAssignment(assignment).partitions,
  }));
}
