// The settings for connecting to Kafka and the Schema Registry. They hold secrets, so never print them.

/** Certificates and keys are PEM text. Without `ca`, Node's own authorities are trusted. */
export interface TlsAccess {
  ca?: string | undefined;
  cert?: string | undefined;
  key?: string | undefined;
  /** A PKCS #12 store, instead of `cert` and `key`. */
  pfx?: Uint8Array | undefined;
  passphrase?: string | undefined;
  /** How much of the server's certificate is checked. By default, its issuer and its host name. */
  verify?: 'all' | 'issuer' | 'nothing' | undefined;
}

export const SASL_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;

export interface KafkaAccess {
  tls?: TlsAccess | undefined;
  sasl?: { mechanism: (typeof SASL_MECHANISMS)[number]; username: string; password: string } | undefined;
  clientId?: string | undefined;
}

export interface RegistryAccess {
  /** Headers for every request, such as `authorization`. Credentials in the registry's URL take precedence. */
  headers?: Record<string, string> | undefined;
  oauth?:
    { tokenUrl: string; clientId: string; clientSecret: string; scope?: string | undefined } | undefined;
  tls?: TlsAccess | undefined;
  /** Which kind of id Apicurio's serializers put before a body. */
  apicurioIds?: 'globalId' | 'contentId' | undefined;
}
