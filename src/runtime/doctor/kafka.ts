// The steps of `doctor` that ask Kafka and the registry. None joins a group, fences a publisher or writes.
import { setTimeout as sleep } from 'node:timers/promises';
import { counted } from '../../base/wording.ts';
import { readsTopic } from '../../compiler/topics.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan, Source } from '../../model/plan.ts';
import { registryClient } from '../../schemas/registry/client.ts';
import { parseAddress } from '../../sources/kafka/address.ts';
import { connectKafka } from '../../sources/kafka/client.ts';
import { Cluster } from '../../sources/kafka/cluster.ts';
import { coordinatorOf } from '../../sources/kafka/group/member.ts';
import { findOffsets } from '../../sources/kafka/offsets.ts';
import { heartbeatRequest } from '../../sources/kafka/protocol/group.ts';
import { hasTopicId } from '../../sources/kafka/protocol/metadata.ts';
import { brokerError, ERROR_CODE, Outage } from '../../sources/kafka/retry.ts';
import { findLosses } from '../../sources/kafka/truncation.ts';
import { defaultGroupOf } from '../stream/consumer-group.ts';
import type { RunOptions } from '../stream/context.ts';
import type { Examination } from './examination.ts';

/** The options of `run` that say what to reach. */
export type ServiceOptions = Pick<
  RunOptions,
  'warehouse' | 'brokers' | 'kafkaAccess' | 'registry' | 'registryAccess' | 'group'
>;

const TRIES = 10;
const RETRY_MS = 300;

/** A new cluster elects its coordinators when it is first asked for one. */
async function retrying<T>(attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (tries === TRIES || !(error instanceof Outage) || !error.message.startsWith('Kafka answered'))
        throw error;
      await sleep(RETRY_MS);
    }
  }
}

/** Asks the leader of every partition, so it also finds a broker that advertises a name which this machine cannot reach. */
async function readEachPartition(cluster: Cluster, source: Source): Promise<string> {
  const names = 'names' in source.topics! ? source.topics.names : undefined;
  const topics = (await cluster.refresh(names)).filter(({ name }) => readsTopic(source, name));
  const missing = names?.find((name) => !topics.some((topic) => topic.name === name));
  if (missing !== undefined || topics.length === 0)
    throw new UserError(
      `Kafka has no topic ${missing ?? 'that matches'}`,
      'create it, or mend TOPIC or --brokers',
    );
  const streams = topics.flatMap(({ id, name, leaders }) =>
    [...leaders.keys()].map((partition) => ({ id, name, partition })),
  );
  try {
    const ends = await findOffsets(cluster, streams, 'latest');
    await findLosses(
      cluster,
      streams.map((stream, index) => ({ stream, offset: ends[index]! })),
    );
  } catch (error) {
    if (!(error instanceof Outage) || !error.message.startsWith('no Kafka broker')) throw error;
    throw new UserError(
      error.message,
      "the cluster gives that address for a partition's leader: check its advertised.listeners, and the way to it",
    );
  }
  const caveat = streams.every(hasTopicId)
    ? ''
    : '; with no topic ids, only timestamps tell a topic that is created again';
  return `${counted(streams.length, 'partition')} of ${counted(topics.length, 'topic')} can be read${caveat}`;
}

/** A heartbeat needs the same right as joining, and one from no member changes nothing. */
async function tryGroup(cluster: Cluster, groupId: string): Promise<string> {
  const stranger = heartbeatRequest({ groupId, generation: -1, memberId: 'doctor' });
  const { errorCode } = await cluster.send(
    await coordinatorOf(cluster, groupId),
    `group ${groupId}`,
    stranger,
  );
  if (errorCode !== ERROR_CODE.unknownMember && errorCode !== 0)
    throw brokerError(errorCode, `group ${groupId}`);
  return `${groupId} may be joined`;
}

export async function kafkaSteps(
  examination: Examination,
  { sources, tables }: Plan,
  options: ServiceOptions,
): Promise<void> {
  const { brokers, kafkaAccess } = options;
  const streamed = sources.filter(({ topics }) => topics);
  if (brokers.length === 0 && streamed.length === 0)
    return examination.skip('brokers', 'no source has a TOPIC');
  const isConnected = await examination.try('brokers', async () => {
    await (await connectKafka({ brokers, kafkaAccess, warn() {} })).close();
    const { sasl, tls } = kafkaAccess ?? {};
    return `connected ${tls ? 'over TLS' : 'without TLS'}, ${sasl ? `and logged in by ${sasl.mechanism}` : 'with no SASL'}`;
  });
  if (!isConnected) return examination.skip('topics and groups', 'they need the brokers');
  const cluster = new Cluster(brokers.map(parseAddress), kafkaAccess);
  for (const source of streamed)
    await examination.try(`source ${source.name}`, () => retrying(() => readEachPartition(cluster, source)));
  await examination.try('group', async () => {
    const groupId = options.group ?? (await defaultGroupOf(options.warehouse));
    return retrying(() => tryGroup(cluster, groupId));
  });
  for (const topic of tables.flatMap(({ publishTo }) => publishTo ?? [])) {
    await examination.try(`PUBLISH TO ${topic}`, async () => {
      if ((await cluster.refresh([topic])).length === 0)
        throw new UserError(`Kafka has no topic ${topic}`, 'create it');
      return 'the topic is there; the right to write cannot be tried without writing';
    });
  }
  cluster.close();
}

export async function registryStep(
  examination: Examination,
  { tables }: Plan,
  { registry: url, registryAccess: access }: ServiceOptions,
): Promise<void> {
  if (url === undefined && tables.every(({ publishTo }) => publishTo === undefined))
    return examination.skip('registry', 'none was given, which will do unless messages are framed');
  await examination.try('registry', async () => {
    if (url === undefined) throw new UserError('PUBLISH TO needs a registry', 'add --registry URL');
    return `it lists ${counted((await registryClient({ url, access, maxAttempts: 1 }).subjects()).length, 'subject')}`;
  });
}
