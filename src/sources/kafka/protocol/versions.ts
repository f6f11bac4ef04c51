// Chooses the version of a request that both eventfold and a broker have.
import { UserError } from '../../../model/errors.ts';
import { Encoding } from './wire.ts';

export interface Api {
  apiName: string;
  apiKey: number;
  /** The versions that eventfold can send, newest first. */
  versions: number[];
  /** The first version in the compact encoding. */
  flexibleFrom: number;
}

/** A broker's newest version of each request, or -1 for one that it does not know. */
export interface Versions {
  maxVersion(apiKey: number): number;
}

export function negotiate(
  { apiName, apiKey, versions, flexibleFrom }: Api,
  broker: Versions,
): { head: { apiName: string; apiKey: number; apiVersion: number }; version: number; wire: Encoding } {
  const newest = broker.maxVersion(apiKey);
  const version = versions.find((each) => each <= newest);
  if (version === undefined) {
    const has = newest < 0 ? `has no ${apiName} request` : `has ${apiName} only up to version ${newest}`;
    throw new UserError(
      `this broker ${has}, and version ${versions.at(-1)} is needed`,
      'use Kafka 1.0 or later, or a broker that has the same requests',
    );
  }
  return {
    head: { apiName, apiKey, apiVersion: version },
    version,
    wire: new Encoding(version >= flexibleFrom),
  };
}
