import { Rejection } from '../../model/rejects.ts';

const MAX_SHOWN = 80;

/** Rejects the event. `at` is the file and line of the expression. */
export function fail(message: string, at: string): never {
  throw new Rejection('mapping_failed', `${at}: ${message}`);
}

export function reject(reason: 'no_rule' | 'rejected_by_rule', message: string): never {
  throw new Rejection(reason, message);
}

export function required<T>(value: T | null, at: string): T {
  return value ?? fail('a required value is NULL', at);
}

/** Text from an event, short enough for a message. */
export function shown(text: string): string {
  return `'${text.length > MAX_SHOWN ? `${text.slice(0, MAX_SHOWN).toWellFormed()}…` : text}'`;
}

export function castFailed(text: string, type: string, at: string): never {
  return fail(`cannot convert ${shown(text)} to ${type}`, at);
}
