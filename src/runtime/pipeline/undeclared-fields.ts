import { UNDECLARED } from '../../model/plan.ts';
import { MAX_UNDECLARED, type Undeclared } from '../../tables/undeclared.ts';
import type { Step, StepOutcome } from './step.ts';
import { UnknownType } from '../../decode/type-names.ts';

const MAX_NAME_LENGTH = 200;

/** Counts the undeclared types and fields of one source that a table has met since its last commit. */
export class UndeclaredFields {
  readonly #source: string;
  /** By type, and then by field, which is undefined for the type itself. */
  readonly #counts = new Map<string, Map<string | undefined, number>>();
  #size = 0;

  constructor(source: string) {
    this.#source = source;
  }

  /** Counts what is undeclared in the event that the step has just taken. */
  note(step: Pick<Step, 'type' | 'newFields' | 'events'>, outcome: StepOutcome): void {
    if (typeof outcome !== 'number' && outcome instanceof UnknownType) this.#add(outcome.typeName, undefined);
    else if (step.events) for (const event of step.events) this.#noteEvent(event);
    else this.#noteEvent(step);
  }

  #noteEvent({ type, newFields }: Pick<Step, 'type' | 'newFields'>): void {
    if (type?.fullName === UNDECLARED) this.#add(type.name, undefined);
    else if (type) for (let i = 0; i < newFields.length; i++) this.#add(type.name, newFields[i]);
  }

  /** Gives the counts, and resets them. */
  take(): Undeclared[] {
    const lastSeenMs = Date.now();
    const seen = [...this.#counts].flatMap(([type, fields]) =>
      [...fields].map(([field, count]) => ({
        source: this.#source,
        type: shortened(type),
        ...(field !== undefined && { field: shortened(field) }),
        count,
        firstSeenMs: lastSeenMs,
        lastSeenMs,
      })),
    );
    this.#counts.clear();
    this.#size = 0;
    return seen;
  }

  #add(type: string, field: string | undefined): void {
    const fields = this.#counts.get(type);
    const count = fields?.get(field);
    if (count !== undefined) return void fields!.set(field, count + 1);
    if (type.length + (field?.length ?? 0) > 2 * MAX_NAME_LENGTH) {
      return this.#add(shortened(type), field && shortened(field));
    }
    if (this.#size >= MAX_UNDECLARED) return;
    this.#size++;
    this.#counts.set(type, (fields ?? new Map<string | undefined, number>()).set(field, 1));
  }
}

/** The name is copied through a buffer, because a slice would keep the whole message's text alive. */
function shortened(name: string): string {
  return Buffer.from(name.slice(0, MAX_NAME_LENGTH)).toString();
}
