// The SASL settings of a client.properties.
import { PASSWORD_MECHANISMS, type BearerSasl, type KafkaAccess } from '../../../model/access.ts';
import type { Properties } from './properties.ts';

const MECHANISMS = [...PASSWORD_MECHANISMS, 'OAUTHBEARER', 'AWS_MSK_IAM'] as const;
const JAAS_OPTION = /(?<![\w.])([\w.]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))/g;
const EXTENSION = 'extension_';

/** The options of the JAAS login module, each of which may be in either kind of quotes or in none. */
function jaasOptions(file: Properties): Map<string, string> {
  const found = [...(file.get('sasl.jaas.config') ?? '').matchAll(JAAS_OPTION)].reverse();
  return new Map(
    found.map(([, key, double, single, bare]) => [key!, bare ?? (double ?? single)!.replace(/\\(.)/g, '$1')]),
  );
}

export function saslUser(file: Properties): { username: string; password: string } {
  const jaas = jaasOptions(file);
  const username = file.get('sasl.username') ?? jaas.get('username');
  const password = file.get('sasl.password') ?? jaas.get('password');
  if (username !== undefined && password !== undefined) return { username, password };
  throw file.error(
    `SASL needs a ${username === undefined ? 'user name' : 'password'}`,
    'set sasl.jaas.config to a login module with username="…" password="…"; or set sasl.username and sasl.password',
  );
}

/** MSK takes the same signature under either mechanism's name. */
function mskIam(file: Properties): BearerSasl {
  const jaas = jaasOptions(file);
  // Passing over the role would silently connect as someone else.
  if (jaas.has('awsRoleArn'))
    throw file.error(
      'awsRoleArn is not read',
      "put role_arn into a profile of AWS's config file, and name that with awsProfileName",
    );
  return { mechanism: 'OAUTHBEARER', aws: { profile: jaas.get('awsProfileName') } };
}

function oidc(file: Properties): BearerSasl {
  const jaas = jaasOptions(file);
  const get = (...keys: string[]): string | undefined =>
    file.get(...keys.map((key) => `sasl.oauthbearer.${key}`));
  const tokenUrl = get('token.endpoint.url') ?? '';
  if (!/^https?:$/.test(URL.parse(tokenUrl)?.protocol ?? ''))
    throw file.error(
      'OAUTHBEARER needs an HTTP address in sasl.oauthbearer.token.endpoint.url',
      'for MSK, set sasl.mechanism=AWS_MSK_IAM',
    );
  const { username, password } = new URL(tokenUrl);
  if (username || password)
    throw file.error(
      'sasl.oauthbearer.token.endpoint.url has a user or a password in it',
      'give them as clientId and clientSecret',
    );
  const clientId = get('client.credentials.client.id', 'client.id') ?? jaas.get('clientId');
  const clientSecret = get('client.credentials.client.secret', 'client.secret') ?? jaas.get('clientSecret');
  if (!clientId || !clientSecret)
    throw file.error(
      "OAUTHBEARER needs a client's id and secret",
      'give sasl.jaas.config the options clientId="…" clientSecret="…"',
    );
  const extensions = [
    ...[...jaas].flatMap(([key, value]) =>
      key.startsWith(EXTENSION) ? [[key.slice(EXTENSION.length), value]] : [],
    ),
    ...[...(get('extensions') ?? '').matchAll(/(\w+)=([^,]*)/g)].map(([, key, value]) => [key, value]),
  ] as [string, string][];
  const scope = get('scope') ?? jaas.get('scope');
  return {
    mechanism: 'OAUTHBEARER',
    issuer: { tokenUrl, clientId, clientSecret, scope },
    extensions: Object.fromEntries(extensions),
  };
}

export function readSasl(file: Properties): NonNullable<KafkaAccess['sasl']> {
  const mechanism = file.choice('sasl.mechanism', MECHANISMS) ?? file.choice('sasl.mechanisms', MECHANISMS);
  if (!mechanism) throw file.error('sasl.mechanism is missing', `use one of ${MECHANISMS.join(', ')}`);
  if (mechanism !== 'OAUTHBEARER' && mechanism !== 'AWS_MSK_IAM') return { mechanism, ...saslUser(file) };
  const handler = file.get('sasl.login.callback.handler.class', 'sasl.client.callback.handler.class') ?? '';
  return mechanism === 'AWS_MSK_IAM' || handler.startsWith('software.amazon.msk.')
    ? mskIam(file)
    : oidc(file);
}
