// The classic group protocol, in its first flexible versions (Kafka 2.4) or those of Kafka 0.11. kafkajs's own join hides the
// member's id until it is over, so a process that exits meanwhile could not leave.
import type { Negotiated } from '../connection.ts';
import { negotiate } from './versions.ts';
import { type Encoding, int32, int8, type WireReader } from './wire.ts';

/** With this type, Kafka's tools show who has which partition. */
const PROTOCOL_TYPE = 'consumer';
const PROTOCOL_NAME = 'eventfold';

export interface Membership {
  groupId: string;
  generation: number;
  memberId: string;
}

interface GroupResponse {
  throttleMs: number;
  errorCode: number;
}

interface JoinResponse extends GroupResponse {
  generation: number;
  memberId: string;
  /** Empty unless this member is the group's leader. */
  members: { memberId: string; subscription: Buffer }[];
}

interface DescribeResponse extends GroupResponse {
  members: { clientId: string; host: string; subscription: Buffer; assignment: Buffer }[];
}

/** Only the flexible versions have a member's instance id, which is left null. */
type Fields = (wire: Encoding, instanceId: Buffer[]) => Buffer[];

function request<Response extends { throttleMs: number }>(
  [apiName, apiKey, ...versions]: [name: string, key: number, flexible: number, earlier: number],
  fields: Fields,
  waitMs: number,
  read: (reader: WireReader, isFlexible: boolean) => Response,
): Negotiated<Response> {
  return (broker) => {
    const { head, version, wire } = negotiate(
      { apiName, apiKey, versions, flexibleFrom: versions[0] },
      broker,
    );
    const isFlexible = version === versions[0];
    const body = wire.body(...fields(wire, isFlexible ? [wire.string(undefined)] : []));
    return { ...head, body, waitMs, decode: (bytes) => read(wire.reader(bytes), isFlexible) };
  };
}

const readOutcome = (reader: WireReader): GroupResponse => ({
  throttleMs: reader.int32(),
  errorCode: reader.int16(),
});

function memberFields({ groupId, generation, memberId }: Membership): Fields {
  return (wire, instanceId) => [
    wire.string(groupId),
    int32(generation),
    wire.string(memberId),
    ...instanceId,
  ];
}

export function joinRequest(
  { groupId, memberId }: Membership,
  { sessionMs, rebalanceMs }: { sessionMs: number; rebalanceMs: number },
  subscription: Buffer,
): Negotiated<JoinResponse> {
  const fields: Fields = (wire, instanceId) => [
    ...[wire.string(groupId), int32(sessionMs), int32(rebalanceMs), wire.string(memberId), ...instanceId],
    ...[
      wire.string(PROTOCOL_TYPE),
      wire.array([wire.struct(wire.string(PROTOCOL_NAME), wire.bytes(subscription))]),
    ],
  ];
  return request(['JoinGroup', 11, 6, 2], fields, rebalanceMs, (reader, isFlexible) => {
    const outcome = readOutcome(reader);
    const generation = reader.int32();
    reader.string(); // protocol
    reader.string(); // leader
    return {
      ...outcome,
      generation,
      memberId: reader.string(),
      members: reader.structs(() => {
        const id = reader.string();
        if (isFlexible) reader.string(); // instance id
        return { memberId: id, subscription: reader.bytes() };
      }),
    };
  });
}

export function syncRequest(
  membership: Membership,
  assignments: Map<string, Buffer>,
  waitMs: number,
): Negotiated<GroupResponse & { assignment: Buffer }> {
  const fields: Fields = (wire, instanceId) => [
    ...memberFields(membership)(wire, instanceId),
    wire.array(
      [...assignments].map(([memberId, assignment]) =>
        wire.struct(wire.string(memberId), wire.bytes(assignment)),
      ),
    ),
  ];
  return request(['SyncGroup', 14, 4, 1], fields, waitMs, (reader) => ({
    ...readOutcome(reader),
    assignment: reader.bytes(),
  }));
}

export function heartbeatRequest(membership: Membership): Negotiated<GroupResponse> {
  return request(['Heartbeat', 12, 4, 1], memberFields(membership), 0, readOutcome);
}

export function leaveRequest({ groupId, memberId }: Membership): Negotiated<GroupResponse> {
  const fields: Fields = (wire, instanceId) => [
    wire.string(groupId),
    instanceId.length > 0
      ? wire.array([wire.struct(wire.string(memberId), ...instanceId)])
      : wire.string(memberId),
  ];
  return request(['LeaveGroup', 13, 4, 1], fields, 0, readOutcome);
}

export function describeRequest(groupId: string): Negotiated<DescribeResponse> {
  // The flexible version also asks whether to list the operations allowed.
  const fields: Fields = (wire, instanceId) => [
    wire.array([wire.string(groupId)]),
    ...instanceId.map(() => int8(0)),
  ];
  return request(['DescribeGroups', 15, 5, 1], fields, 0, decodeDescribe);
}

function decodeDescribe(reader: WireReader, isFlexible: boolean): DescribeResponse {
  const throttleMs = reader.int32();
  const [group] = reader.structs(() => {
    const errorCode = reader.int16();
    for (let field = 0; field < 4; field++) reader.string(); // id, state, protocol type and protocol
    const members = reader.structs(() => {
      reader.string(); // member id
      if (isFlexible) reader.string(); // instance id
      return {
        clientId: reader.string(),
        host: reader.string(),
        subscription: reader.bytes(),
        assignment: reader.bytes(),
      };
    });
    if (isFlexible) reader.int32(); // allowed operations
    return { errorCode, members };
  });
  return { throttleMs, ...group! };
}
