// A client.properties, as Java's client or librdkafka would read it. Keys that only tune those clients are passed over.
import { type KafkaAccess, type RegistryAccess } from '../../../model/access.ts';
import { Properties } from './properties.ts';
import { readSasl, saslUser } from './sasl.ts';
import { readTls } from './tls.ts';

const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;

export interface ClientConfig {
  brokers: string | undefined;
  kafkaAccess: KafkaAccess;
  registry: string | undefined;
  registryAccess: RegistryAccess;
}

function kafkaAccess(file: Properties): KafkaAccess {
  const protocol = file.choice('security.protocol', PROTOCOLS);
  const hasSecrets = file.get(
    'sasl.jaas.config',
    'sasl.password',
    'ssl.keystore.location',
    'ssl.key.location',
  );
  if (!protocol && hasSecrets) {
    throw file.error(
      'it has credentials for Kafka, but no security.protocol',
      `set it to one of ${PROTOCOLS.join(', ')}`,
    );
  }
  const access: KafkaAccess = { clientId: file.get('client.id') };
  if (file.choice('eventfold.topic.ids', ['true', 'false']) === 'false') access.ignoresTopicIds = true;
  if (protocol?.endsWith('SSL')) access.tls = readTls(file, 'ssl') ?? {};
  if (!protocol?.startsWith('SASL')) return access;
  return { ...access, sasl: readSasl(file) };
}

function oauthClient(file: Properties, get: (key: string) => string | undefined): RegistryAccess['oauth'] {
  const tokenUrl = get('bearer.auth.issuer.endpoint.url');
  if (tokenUrl === undefined) return undefined;
  const clientId = get('bearer.auth.client.id');
  const clientSecret = get('bearer.auth.client.secret');
  if (clientId && clientSecret) return { tokenUrl, clientId, clientSecret, scope: get('bearer.auth.scope') };
  throw file.error(
    'bearer.auth.issuer.endpoint.url needs bearer.auth.client.id and bearer.auth.client.secret',
  );
}

function registryAccess(file: Properties): RegistryAccess {
  const get = (key: string): string | undefined => file.get(`schema.registry.${key}`, key);
  let userInfo = get('basic.auth.user.info');
  if (get('basic.auth.credentials.source')?.toUpperCase() === 'SASL_INHERIT') {
    const { username, password } = saslUser(file);
    userInfo = `${username}:${password}`;
  }
  const token = get('bearer.auth.token');
  const headers = Object.entries({
    authorization: token
      ? `Bearer ${token}`
      : userInfo && `Basic ${Buffer.from(userInfo).toString('base64')}`,
    'target-sr-cluster': get('bearer.auth.logical.cluster'),
    'confluent-identity-pool-id': get('bearer.auth.identity.pool.id'),
  }).filter((entry): entry is [string, string] => entry[1] !== undefined);
  if (headers.some(([, value]) => /[^ -~]/.test(value)))
    throw file.error('a bearer.auth key holds a character that HTTP cannot send');
  return {
    headers: Object.fromEntries(headers),
    oauth: oauthClient(file, get),
    tls: readTls(file, 'schema.registry.ssl'),
    apicurioIds: file.choice('apicurio.registry.use-id', ['globalId', 'contentId'] as const),
  };
}

export function readClientConfig(path: string): ClientConfig {
  const file = new Properties(path);
  return {
    brokers: file.get('bootstrap.servers', 'metadata.broker.list'),
    kafkaAccess: kafkaAccess(file),
    registry: file.get('schema.registry.url', 'apicurio.registry.url'),
    registryAccess: registryAccess(file),
  };
}
