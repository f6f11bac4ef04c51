// Turns the errors of connections into outages, and into messages that name the cause and the fix.
import type { KafkaAccess } from '../../model/access.ts';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';
import { Outage } from './retry.ts';

const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(GET|VERIFY)|CERT_(UNTRUSTED|SIGNATURE)|INVALID_CA/;
const UNSUPPORTED_MECHANISM = 33;

/** No broker could be reached at the start. */
export class Unreachable extends UserError {}

function authenticationError(
  error: unknown,
  broker: string,
  { sasl, tls }: KafkaAccess,
): UserError | undefined {
  const code = codeOf(error);
  const message = messageOf(error);
  if (sasl && code === UNSUPPORTED_MECHANISM) {
    return new UserError(
      `the Kafka broker at ${broker} does not offer SASL ${sasl.mechanism}`,
      "set sasl.mechanism in --kafka-config to one that Kafka's operator has enabled",
    );
  }
  if (sasl && /not valid given the current SASL state/.test(message)) {
    return new UserError(
      `the Kafka broker at ${broker} does not use SASL`,
      `set security.protocol=${tls ? 'SSL' : 'PLAINTEXT'} in --kafka-config, or name another listener`,
    );
  }
  // The broker's own words are left out, since they may quote the credentials.
  if (
    sasl &&
    /^SASL .* authentication failed/.test(message) &&
    !/Connection|connected|timed out/i.test(message)
  ) {
    return new UserError(
      `the Kafka broker at ${broker} refused the user name or password (SASL ${sasl.mechanism})`,
      'check sasl.jaas.config, or sasl.username and sasl.password, in --kafka-config',
    );
  }
  if (typeof code !== 'string' || !tls) return undefined;
  const refused = (help: string): UserError =>
    new UserError(`the certificate of the Kafka broker at ${broker} is not accepted (${code})`, help);
  if (UNTRUSTED.test(code))
    return refused('give ssl.truststore.location in --kafka-config the certificate of its issuer');
  if (/^CERT_(HAS_EXPIRED|NOT_YET)/.test(code))
    return refused("check this machine's clock, or have it renewed");
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return refused(
      'use a host name that it lists, or leave ssl.endpoint.identification.algorithm empty in --kafka-config',
    );
  if (!/^ERR_SSL_.*ALERT_.*(CERTIFICATE|UNKNOWN_CA)/.test(code)) return undefined;
  return new UserError(
    `the Kafka broker at ${broker} wants a client certificate that it trusts (${code})`,
    'give one with ssl.keystore.location in --kafka-config',
  );
}

/**
 * Undefined for an error code from the broker. Failed authentication is retried for a few seconds, since a broker that
 * is starting may not know its users yet.
 */
export function connectionFailure(error: unknown, broker: string, access: KafkaAccess): Outage | undefined {
  // Getting a token may have failed.
  if (error instanceof Outage) return error;
  const denied = authenticationError(error, broker, access);
  if (denied) return new Outage(denied.message, denied);
  const code = codeOf(error);
  if (typeof code === 'number') return undefined;
  // A refusal on both IPv4 and IPv6 has a code but no message.
  const why = typeof code === 'string' ? code : messageOf(error).replace(/^Connection error: /, '');
  return new Outage(`no Kafka broker answers at ${broker} (${why})`);
}

export function unreachable({ message }: Outage, { sasl, tls }: KafkaAccess): Unreachable {
  if (message.startsWith('the token issuer'))
    return new Unreachable(message, 'check sasl.oauthbearer.token.endpoint.url in --kafka-config');
  const protocol = `${sasl ? 'SASL_' : ''}${tls ? 'SSL' : 'PLAINTEXT'}`;
  return new Unreachable(
    message,
    protocol === 'PLAINTEXT'
      ? 'check that Kafka is running at --brokers; a listener with TLS or SASL needs --kafka-config'
      : `check that Kafka is running at --brokers, that this listener's security.protocol is ${protocol}` +
          (tls ? ', and whether it wants a client certificate' : ''),
  );
}
