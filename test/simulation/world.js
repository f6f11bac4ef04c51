// Time, chance and the order of events, all decided by one seed. Simulated processes run real code, and
// wait here at each call to the outside: that is where they are reordered, stalled, lied to and killed.
import crypto from 'node:crypto';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers/promises';
import zlib from 'node:zlib';

const nextTurn = timers.setImmediate;
const FAULTS = ['crash before', 'crash after', 'refusal', 'lost reply', 'late effect', 'stall', 'stall'];
const MAX_STEPS = 200_000;
export const HOUR_MS = 3_600_000;

/** An error that the simulation made up. Any other is a finding. */
export class Injected extends Error {}

export const isInjected = (error) =>
  error instanceof Injected || (error?.cause !== undefined && isInjected(error.cause));

export class World {
  nowMs = Date.UTC(2030, 0, 1);
  steps = 0;
  /** The chance that a call meets a fault. */
  faultRate = 0;
  /** Counts the jumps of the clock. */
  era = 0;
  processes = new Set();
  /** How often each thing happened. */
  seen = {};
  /** A hash of every call, in order. */
  trace = 0;
  /** Runs between any two steps. */
  betweenSteps = () => {};
  #state;
  #waiting = [];
  #current;
  /** During a pause, the functions that wake the processes which it holds. */
  #sleepers;
  #failure;

  constructor(seed) {
    this.#state = Math.imul(seed, 0x2c1b3c6d);
    const hex = (digits) =>
      this.below(16 ** digits)
        .toString(16)
        .padStart(digits, '0');
    Date.now = () => this.nowMs + (this.#current?.skewMs ?? 0);
    Math.random = () => this.random();
    crypto.randomInt = (least, end) => least + this.below(end - least);
    crypto.randomUUID = () => `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(6)}${hex(6)}`;
    timers.setTimeout = (ms) => this.sleep(this.#current, ms);
    // Compressing manifests would take a tenth of the time, and decides nothing.
    zlib.deflateRawSync = zlib.inflateRawSync = (bytes) => bytes;
    syncBuiltinESMExports();
  }

  /** The process whose code is running. */
  get current() {
    return this.#current;
  }

  /** A counter, mixed by shifts and multiplications. */
  random() {
    let bits = (this.#state = (this.#state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  below(end) {
    return Math.floor(this.random() * end);
  }

  chance(probability) {
    return this.random() < probability;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  note(what, count = 1) {
    this.seen[what] = (this.seen[what] ?? 0) + count;
  }

  jump(ms) {
    this.nowMs += ms;
    this.era++;
  }

  /** `again` runs when the process has crashed or has failed, and may start another. */
  spawn(body, { skewMs = 0, again = () => {} } = {}) {
    const process = { skewMs, stalledUntil: 0, era: this.era, again };
    this.processes.add(process);
    this.sleep(process, 0)
      .then(() => body(process))
      .then(
        () => this.processes.delete(process),
        (error) => (isInjected(error) ? this.#end(process) : (this.#failure ??= error)),
      );
  }

  /** Waits for the process's turn to have `effect`. `partly` is what a crash in the middle of it leaves. */
  call(process, name, effect, partly) {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ process, name, effect, partly, resolve, reject, atMs: 0 });
    });
  }

  sleep(process, ms) {
    return new Promise((resolve) =>
      this.#waiting.push({ process, resolve, atMs: this.nowMs + Math.ceil(ms) }),
    );
  }

  /** A sleep at a point where the process may be held for the length of a pause. */
  async rest(process, ms) {
    process.isResting = true;
    await this.sleep(process, ms);
    if (this.#sleepers)
      await new Promise((wake) => this.#sleepers.push(() => this.sleep(process, 0).then(wake)));
    process.isResting = false;
  }

  pause() {
    this.#sleepers = [];
  }

  get hasPaused() {
    return this.#sleepers !== undefined && [...this.processes].every(({ isResting }) => isResting);
  }

  resume() {
    for (const wake of this.#sleepers) wake();
    this.#sleepers = undefined;
  }

  /** Until every process has ended. */
  async run() {
    for (await nextTurn(); !this.#failure && this.processes.size > 0; await nextTurn()) {
      if (++this.steps > MAX_STEPS) throw new Error('it makes no progress');
      this.nowMs += 1 + this.below(4);
      await this.betweenSteps();
      const next = this.#choose();
      this.#current = next.process;
      if (next.effect) this.#perform(next);
      else next.resolve();
    }
    if (this.#failure) throw this.#failure;
  }

  #choose() {
    this.#waiting = this.#waiting.filter(({ process }) => this.processes.has(process));
    const awake = this.#waiting.filter(({ process }) => process.stalledUntil <= this.steps);
    const able = awake.length > 0 ? awake : this.#waiting;
    if (able.length === 0) throw new Error('every process waits for something that will never come');
    this.nowMs = Math.max(this.nowMs, Math.min(...able.map(({ atMs }) => atMs)));
    const due = able.filter(({ atMs }) => atMs <= this.nowMs);
    // Mostly one process runs for a while, as on a real machine.
    const same = due.filter(({ process }) => process === this.#current);
    const next = this.pick(same.length > 0 && this.chance(0.85) ? same : due);
    this.#waiting.splice(this.#waiting.indexOf(next), 1);
    return next;
  }

  #perform(call) {
    const { process, name, effect, partly, resolve, reject } = call;
    this.trace = (Math.imul(this.trace, 31) + name.length + this.#state) | 0;
    // Calls that change something are few among the reads, and are where faults matter most.
    const fault = this.chance(this.faultRate * (partly ? 5 : 1)) ? this.pick(FAULTS) : undefined;
    if (fault) this.note(fault);
    if (fault?.startsWith('crash')) this.note(`crash at ${name}`);
    if (fault === 'stall') {
      process.stalledUntil = this.steps + 20 + this.below(600);
      if (this.chance(0.3)) this.jump(3 * HOUR_MS);
      return void this.#waiting.push(call);
    }
    if (fault === 'crash before') return (partly?.(), this.#end(process));
    const quietly = () =>
      Promise.resolve()
        .then(effect)
        .catch(() => {});
    if (fault === 'crash after') return (quietly(), this.#end(process));
    if (fault === 'lost reply') quietly();
    if (fault === 'late effect') this.spawn((ghost) => this.sleep(ghost, this.below(1500)).then(quietly));
    if (fault) return reject(new Injected(fault));
    try {
      resolve(effect());
    } catch (error) {
      reject(error);
    }
  }

  #end(process) {
    if (this.processes.delete(process)) process.again();
  }
}
