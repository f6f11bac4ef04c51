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

export const PASSWORD_MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;

export interface OidcClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string | undefined;
}

/** The token comes from `issuer`, or else is signed with AWS's credentials for MSK. */
export interface BearerSasl {
  mechanism: 'OAUTHBEARER';
  issuer?: OidcClient;
  extensions?: Record<string, string>;
  aws?: { profile: string | undefined };
}

export interface KafkaAccess {
  tls?: TlsAccess | undefined;
  sasl?:
    | { mechanism: (typeof PASSWORD_MECHANISMS)[number]; username: string; password: string }
    | BearerSasl
    | undefined;
  /** Knows topics by their names, as on a broker that gives no ids. */
  ignoresTopicIds?: boolean | undefined;
  clientId?: string | undefined;
}

export interface RegistryAccess {
  /** Headers for every request, such as `authorization`. Credentials in the registry's URL take precedence. */
  headers?: Record<string, string> | undefined;
  oauth?: OidcClient | undefined;
  tls?: TlsAccess | undefined;
  /** Which kind of id Apicurio's serializers put before a body. */
  apicurioIds?: 'globalId' | 'contentId' | undefined;
}
