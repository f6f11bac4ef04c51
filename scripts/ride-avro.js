import { readdirSync, readFileSync } from 'node:fs';
import avsc from 'avsc';

const SCHEMAS = new URL('../mappings/schemas/', import.meta.url);

/** The ride example's Avro schemas, parsed from JSON. */
export function rideSchemas() {
  return readdirSync(SCHEMAS)
    .filter((file) => file.endsWith('.avsc'))
    .sort()
    .map((file) => JSON.parse(readFileSync(new URL(file, SCHEMAS), 'utf8')));
}

/** Registers each ride schema under its record's name, and gives a function from an event to its framed message. */
export async function rideAvroEncoder(registryUrl) {
  const writers = new Map();
  for (const schema of rideSchemas()) {
    const prefix = Buffer.alloc(5);
    prefix.writeInt32BE(await register(registryUrl, schema), 1);
    writers.set(schema.name, { prefix, type: avsc.Type.forSchema(schema) });
  }
  return (event) => {
    const { prefix, type } = writers.get(event.type);
    return Buffer.concat([prefix, type.toBuffer(event.fields)]);
  };
}

async function register(registryUrl, schema) {
  const url = new URL(registryUrl);
  const headers = { 'content-type': 'application/vnd.schemaregistry.v1+json' };
  if (url.username) {
    const credentials = decodeURIComponent(`${url.username}:${url.password}`);
    headers.authorization = `Basic ${Buffer.from(credentials).toString('base64')}`;
  }
  const base = url.origin + url.pathname.replace(/\/$/, '');
  const subject = `${schema.namespace}.${schema.name}`;
  const response = await fetch(`${base}/subjects/${subject}/versions`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ schema: JSON.stringify(schema) }),
    signal: AbortSignal.timeout(30_000),
  }).catch((error) => {
    throw new Error(`cannot reach the registry at ${base}: ${(error.cause ?? error).message}`);
  });
  if (!response.ok) {
    throw new Error(
      `the registry at ${base} refused ${subject}: ${response.status} ${await response.text()}`,
    );
  }
  return (await response.json()).id;
}
