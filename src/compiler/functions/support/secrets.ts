// The secrets of `keyed_hash`, which come from the environment.
import { createHmac } from 'node:crypto';

export const MIN_SECRET_LENGTH = 16;
const STAND_IN = 'a stand-in for the secret';

const secrets = new Map<string, string>();
let standsIn = false;

export function secretVariable(name: string): string {
  return `EVENTFOLD_SECRET_${name.toUpperCase()}`;
}

/** For a process that stores no row, so that a test needs no secret and a playground gives no true hash away. */
export function standInForSecrets(): void {
  standsIn = true;
  secrets.clear();
}

/** Throws an error that is no rejection, since no message is at fault. */
export function keyedHash(value: string | Uint8Array, name: string): string {
  let secret = secrets.get(name);
  if (secret === undefined) {
    secret = standsIn ? STAND_IN + secretVariable(name) : (process.env[secretVariable(name)] ?? '');
    if (secret.length < MIN_SECRET_LENGTH) {
      const message = `keyed_hash needs the secret ${secretVariable(name)}, of ${MIN_SECRET_LENGTH} characters or more`;
      throw Object.assign(new Error(message), { name: 'MissingSecret' });
    }
    secrets.set(name, secret);
  }
  return createHmac('sha256', secret).update(value).digest('hex');
}
