// What a run is doing now. The coordinator writes it; metrics, probes and the progress line read it.
import { streamKey, type Stream, type Position } from '../../model/message.ts';
import { noCounts } from '../../tables/progress.ts';
import { type Tally } from '../pipeline/tally.ts';
import type { StoppedColumn } from '../status/stopped-columns.ts';
import { tablePositionKey, type TablePosition } from './worker-protocol.ts';

/** A call that has lasted this long is an outage. */
export const TROUBLE_AFTER_MS = 5000;

export const PEERS = ['kafka', 'registry', 'storage'] as const;
type Peer = (typeof PEERS)[number];

export interface TableActivity {
  tally: Tally;
  commits: number;
  fenced: number;
  commitSeconds: number;
  committedAtMs: number | undefined;
}

export class Monitor {
  readonly tables = new Map<string, TableActivity>();
  /** The partitions that are assigned to this process, each at its table's committed offset. */
  assigned = new Map<string, TablePosition>();
  isStarted = false;
  /** Those of the `tables` that are archives. */
  readonly archives = new Set<string>();
  /** By table, as of the version that this process last saw. */
  readonly stoppedColumns = new Map<string, () => StoppedColumn[]>();
  /** For each table that is published. */
  readonly unsentRecords = new Map<string, () => number>();
  rebalances = 0;
  /** How many offsets the workers have passed, those read twice included. */
  offsetsRead = 0;
  readonly #ends = new Map<string, number>();
  readonly #read = new Map<string, number>();
  readonly #calls = new Set<{ peer: Peer; sinceMs: number }>();

  table(name: string): TableActivity {
    const known = this.tables.get(name);
    if (known) return known;
    const tally = { counts: noCounts(), examples: {} };
    const activity = { tally, commits: 0, fenced: 0, commitSeconds: 0, committedAtMs: undefined };
    this.tables.set(name, activity);
    return activity;
  }

  /** Notes that the table is at least this far. */
  reached(position: Pick<TablePosition, 'stream' | 'table' | 'offset'>): void {
    const assigned = this.assigned.get(tablePositionKey(position));
    if (assigned) assigned.offset = Math.max(assigned.offset, position.offset);
  }

  endsAt(stream: Stream, offset: number): void {
    this.#ends.set(streamKey(stream), offset);
  }

  readTo(positions: Position[], offsetsRead: number): void {
    this.offsetsRead += offsetsRead;
    for (const { stream, offset } of positions) this.#read.set(streamKey(stream), offset);
  }

  /** The number of offsets that are not yet committed. Undefined until the partition's end is known. */
  lag({ stream, offset }: TablePosition): number | undefined {
    const end = this.#ends.get(streamKey(stream));
    return end === undefined ? undefined : Math.max(0, end - offset);
  }

  /** The number of offsets in the assigned partitions that are not yet read. */
  unread(): number {
    const unread = new Map<string, number>();
    for (const position of this.assigned.values()) {
      const key = streamKey(position.stream);
      const lag = this.lag({ ...position, offset: Math.max(position.offset, this.#read.get(key) ?? 0) }) ?? 0;
      unread.set(key, Math.max(lag, unread.get(key) ?? 0));
    }
    return [...unread.values()].reduce((sum, lag) => sum + lag, 0);
  }

  /** Notes the start of a call to a peer. The function that is returned notes its end. */
  calling(peer: Peer): () => void {
    const call = { peer, sinceMs: performance.now() };
    this.#calls.add(call);
    return () => void this.#calls.delete(call);
  }

  /** How long the oldest unanswered call has lasted. */
  waitingMs(peer: Peer): number {
    const oldest = [...this.#calls].find((call) => call.peer === peer);
    return oldest ? performance.now() - oldest.sinceMs : 0;
  }

  /** Why the run is not loading, if it is not. */
  trouble(): string | undefined {
    const names = { kafka: 'Kafka', registry: 'the registry', storage: 'the warehouse' };
    const peer = PEERS.find((each) => this.waitingMs(each) > TROUBLE_AFTER_MS);
    if (peer) return `waiting for ${names[peer]}`;
    return this.isStarted ? undefined : 'starting';
  }
}
