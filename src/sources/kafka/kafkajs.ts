// The parts of kafkajs that it does not export.
import { createRequire } from 'node:module';

export const internal = (path: string): unknown => createRequire(import.meta.url)(`kafkajs/src/${path}`);
const { errorCodes } = internal('protocol/error') as { errorCodes: { code: number; type: string }[] };

export function errorName(code: number): string {
  return errorCodes.find((known) => known.code === code)?.type ?? `error ${code}`;
}
