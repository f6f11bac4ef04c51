import type { Source } from '../../model/plan.ts';
import type { Scope } from './expr/scope.ts';

export function metaOf({ key = { kind: 'string' } }: Source): Scope['meta'] {
  return {
    key: { type: key, nullable: true },
    topic: { type: { kind: 'string' }, nullable: false },
    partition: { type: { kind: 'int' }, nullable: false },
    offset: { type: { kind: 'bigint' }, nullable: false },
    timestamp: { type: { kind: 'timestamptz' }, nullable: true },
    type: { type: { kind: 'string' }, nullable: false },
    message: { type: { kind: 'json' }, nullable: false },
  };
}
