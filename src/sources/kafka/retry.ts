// Which failures are retried, and how long to wait between attempts.
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';
import { errorName } from './kafkajs.ts';

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 5000;
/** These take about three seconds of back-off, in which the brokers' metadata converges. */
const FAILURES_BEFORE_FATAL = 6;
/** A change of leader takes no more failures than this, and is not worth a warning. */
const QUIET_FAILURES = 2;
const WARNING_INTERVAL_MS = 30_000;

export const ERROR_CODE = {
  offsetOutOfRange: 1,
  unknownTopic: 3,
  invalidTopic: 17,
  illegalGeneration: 22,
  otherProtocol: 23,
  invalidGroup: 24,
  unknownMember: 25,
  invalidSession: 26,
  rebalancing: 27,
  topicNotAllowed: 29,
  groupNotAllowed: 30,
  clusterNotAllowed: 31,
  unsupportedVersion: 35,
  fencedLeaderEpoch: 74,
  unknownLeaderEpoch: 75,
  memberIdRequired: 79,
} as const;

/** A failure that is retried. If it has a `fatalError` and lasts a few seconds, that error is thrown. */
export class Outage extends Error {
  readonly fatalError: UserError | undefined;

  constructor(message: string, fatalError?: UserError) {
    super(message);
    this.name = 'Outage';
    this.fatalError = fatalError;
  }
}

/** The error for a broker's error code. Codes that are not listed here are retried, with a warning. */
export function brokerError(code: number, subject: string): Outage | UserError {
  const message = `Kafka answered ${errorName(code)} for ${subject}`;
  switch (code) {
    case ERROR_CODE.topicNotAllowed:
    case ERROR_CODE.groupNotAllowed:
    case ERROR_CODE.clusterNotAllowed:
      return new UserError(message, "ask Kafka's operator for Read and Describe on it");
    case ERROR_CODE.otherProtocol:
    case ERROR_CODE.invalidGroup:
      return new UserError(message, 'give --group a name that no other program uses');
    case ERROR_CODE.invalidSession:
      return new UserError(
        message,
        "give a --session-timeout within the brokers' limits, 6s to 30m by default",
      );
    case ERROR_CODE.unsupportedVersion:
      return new UserError(message, 'use Kafka 1.0 or later');
    default:
      return new Outage(message);
  }
}

/** Waits, and throws the signal's reason if it aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
}

/** Counts the failures in a row, and how many of the latest had a `fatalError`. */
export interface FailureStreak {
  failures: number;
  fatalErrors: number;
}

/** Passes a warning on unless it passed one on shortly before, so that a long outage does not flood the log. */
export function throttled(warn: (message: string) => void): (message: string) => void {
  let warnedAtMs = -Infinity;
  return (message) => {
    if (performance.now() - warnedAtMs < WARNING_INTERVAL_MS) return;
    warnedAtMs = performance.now();
    warn(message);
  };
}

/** Decides how long to wait after a failure, and keeps the user told without flooding the log. */
export class Backoff {
  readonly #warn: (message: string) => void;
  readonly #signal: AbortSignal;

  constructor(warn: (message: string) => void, signal: AbortSignal) {
    this.#warn = throttled(warn);
    this.#signal = signal;
  }

  /** Adds the failure to the streak, and returns the time to wait. Throws an error that must not be retried. */
  delayMs(error: unknown, streak: FailureStreak): number {
    if (!(error instanceof Outage)) throw error;
    this.#signal.throwIfAborted();
    const failures = ++streak.failures;
    streak.fatalErrors = error.fatalError ? streak.fatalErrors + 1 : 0;
    if (error.fatalError && streak.fatalErrors >= FAILURES_BEFORE_FATAL) throw error.fatalError;
    if (failures > QUIET_FAILURES) this.#warn(`${error.message}; trying again`);
    return Math.min(FIRST_DELAY_MS * 2 ** (failures - 1), MAX_DELAY_MS) * (0.75 + Math.random() / 2);
  }

  wait(ms: number): Promise<void> {
    return pause(ms, this.#signal);
  }

  async retry<T>(attempt: () => Promise<T>): Promise<T> {
    const streak = { failures: 0, fatalErrors: 0 };
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        await this.wait(this.delayMs(error, streak));
      }
    }
  }
}
