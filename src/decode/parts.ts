// Collects what an envelope holds at a path.
import { Rejection } from '../model/rejects.ts';
import type { Part, PartSink } from './format.ts';

const MAX_EVENTS = 100_000;

export function requireFewEvents(count: number): void {
  if (count > MAX_EVENTS)
    throw new Rejection('too_large', `there are more than the limit of ${MAX_EVENTS} events`);
}

const NONE: Part[] = [];

export class Parts implements PartSink {
  all: Part[] = NONE;
  isList = false;

  add(part: Part): void {
    // Pushing to an empty array would make room for seventeen.
    if (this.all === NONE) this.all = [part];
    else requireFewEvents(this.all.push(part));
  }
}
