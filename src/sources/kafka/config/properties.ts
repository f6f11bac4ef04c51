import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import { MAX_TEXT_FILE_BYTES, readTextFile } from '../../../base/text-file.ts';
import { UserError } from '../../../model/errors.ts';

/** A Java properties file. Errors quote keys and paths but no other value, since any may be a secret. */
export class Properties {
  readonly #path: string;
  readonly #values: Map<string, string>;

  constructor(path: string) {
    const { parseLines } = createRequire(import.meta.url)(
      'dot-properties',
    ) as typeof import('dot-properties');
    const pairs = parseLines(readTextFile(path)).filter((line) => Array.isArray(line));
    this.#path = path;
    this.#values = new Map(pairs.map(([key, value]) => [key!.toLowerCase(), value!.trim()]));
  }

  has(key: string): boolean {
    return this.#values.has(key);
  }

  /** The first of the keys that is not empty, with each `${env:NAME}` filled in. */
  get(...keys: string[]): string | undefined {
    const key = keys.find((each) => this.#values.get(each));
    if (key === undefined) return undefined;
    return this.#values.get(key)!.replace(/\$\{env:(\w+)\}/g, (_, name: string) => {
      const value = process.env[name];
      if (value === undefined) throw this.error(`${key} needs the variable ${name}, which is not set`);
      return value;
    });
  }

  choice<Choice extends string>(key: string, choices: readonly Choice[]): Choice | undefined {
    const given = this.get(key)?.toUpperCase();
    const choice = choices.find((each) => each.toUpperCase() === given);
    if (given === undefined || choice) return choice;
    throw this.error(`${key} has a value that is not supported`, `use one of ${choices.join(', ')}`);
  }

  /**
   * Reads the file that a key names. The path is relative to the working folder, as in Kafka's tools, or else to this
   * file.
   */
  file(key: string): { key: string; path: string; bytes: Buffer } | undefined {
    const given = this.get(key);
    if (given === undefined) return undefined;
    const path = [resolve(given), resolve(dirname(this.#path), given)].find((each) => existsSync(each));
    if (path === undefined) {
      if (given.includes('-----')) throw this.error(`${key} holds PEM text, and should name a file`);
      throw this.error(`${key} names ${given}, which does not exist`);
    }
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_TEXT_FILE_BYTES)
      throw this.error(`${key} names ${given}, which is not a file of keys or certificates`);
    return { key, path, bytes: readFileSync(path) };
  }

  error(message: string, help?: string): UserError {
    return new UserError(`${this.#path}: ${message}`, help);
  }
}
