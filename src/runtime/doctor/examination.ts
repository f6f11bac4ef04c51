import { messageOf, UserError } from '../../model/errors.ts';
import { Outage } from '../../sources/kafka/retry.ts';

export interface Step {
  name: string;
  outcome: 'ok' | 'failed' | 'skipped';
  detail: string;
  help?: string | undefined;
}

/** The steps that `doctor` has taken. */
export class Examination {
  readonly steps: Step[] = [];
  readonly #onStep: (step: Step) => void;

  constructor(onStep: (step: Step) => void) {
    this.#onStep = onStep;
  }

  /** `attempt` says what it has found. Returns whether it passed. */
  async try(name: string, attempt: () => string | Promise<string>): Promise<boolean> {
    try {
      this.#add({ name, outcome: 'ok', detail: await attempt() });
      return true;
    } catch (failure) {
      const error = failure instanceof Outage ? (failure.fatalError ?? failure) : failure;
      this.#add({
        name,
        outcome: 'failed',
        detail: messageOf(error),
        help: error instanceof UserError ? error.help : undefined,
      });
      return false;
    }
  }

  skip(name: string, detail: string): void {
    this.#add({ name, outcome: 'skipped', detail });
  }

  #add(step: Step): void {
    this.steps.push(step);
    this.#onStep(step);
  }
}
