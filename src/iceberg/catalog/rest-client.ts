// Requests to an Iceberg REST catalog: its configuration, its tokens, and what its failures mean to a user.
import { awsRegion, awsSigner, NoAwsCredentials, type AwsRequest, type AwsSigner } from '../../base/aws.ts';
import { type OAuthClient, type TokenRequest, type TokenResponse, TokenSource } from '../../base/oauth.ts';
import { warehouseText, type CatalogAddress } from '../../model/warehouse.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { formatExactly, parseExactly } from '../spec/metadata.ts';
import type { Signable } from '../storage/s3-settings.ts';
import { SINGLE_TRY_SILENCE_MS, Unavailable, withRetries } from '../storage/storage.ts';

export interface Reply {
  status: number;
  text: string;
  etag?: string | undefined;
}

type Properties = Record<string, string | undefined>;

interface Sending {
  body?: string;
  /** A token that the catalog gave for one table, to use in place of the client's own. */
  token?: string | undefined;
  /** Asks for status 304 if the answer would have this ETag. */
  etag?: string | undefined;
  /** How long the catalog may send nothing. An answer that keeps coming may take any time. */
  silenceMs: number;
}

const MAX_QUOTED_CHARS = 300;
const AUTHENTICATE =
  'give --catalog-token, or --catalog-credential ID:SECRET, for a user who may use the namespace';
const ADDRESS =
  "check --catalog, which is the address before /v1, and --warehouse, which is the catalog's name for it";

function requireUrl(text: string, flag: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password)
    return text.replace(/\/+$/, '');
  throw new UserError(`${flag} must be an http or https URL with no password in it`, AUTHENTICATE);
}

const isTransient = (status: number): boolean => status === 408 || status === 429 || status >= 500;

/** A credential is `id:secret`, or a secret alone. */
function oauthClient(credential: string, scope = 'catalog'): OAuthClient {
  const colon = credential.indexOf(':');
  return {
    clientId: colon >= 0 ? credential.slice(0, colon) : undefined,
    clientSecret: credential.slice(colon + 1),
    scope,
    authMethod: 'client_secret_post',
  };
}

function signerOf({ catalog, sigv4: service, token, credential }: CatalogAddress): AwsSigner | undefined {
  if (!service) return undefined;
  if (token || credential)
    throw new UserError(
      '--catalog-sigv4 and a token for the catalog contradict each other',
      'give one of them',
    );
  const region = awsRegion(new URL(catalog).hostname);
  if (!region) throw new UserError('--catalog-sigv4 needs a region', 'set AWS_REGION');
  return awsSigner({ service, region });
}

/** How Polaris, Lakekeeper and Glue say that they have no credentials to give, or none for this user. */
const CANNOT_VEND = /vend|delegat|subscop|\bSTS\b|GetDataAccess/i;

export class RestClient {
  readonly #address: CatalogAddress;
  #base: string;
  readonly #name: string;
  #config: Properties | undefined;
  readonly #tokens: TokenSource | undefined;
  readonly #signer: AwsSigner | undefined;
  /** With keys of its own, or after a catalog has refused to give any, the process asks for none. */
  #wantsAccess = !process.env.AWS_ACCESS_KEY_ID && !process.env.AWS_PROFILE;

  constructor(address: CatalogAddress) {
    this.#address = address;
    this.#base = `${requireUrl(address.catalog, '--catalog')}/v1`;
    this.#name = warehouseText(address);
    this.#signer = signerOf(address);
    if (address.credential) {
      const client = oauthClient(address.credential, address.oauthScope);
      this.#tokens = new TokenSource(client, (request) => this.#requestToken(request));
    }
  }

  async config(): Promise<Properties> {
    if (this.#config) return this.#config;
    const { warehouse } = this.#address;
    const query = warehouse ? `?${new URLSearchParams({ warehouse }).toString()}` : '';
    const reply = await this.#getRetrying(`${this.#base}/config${query}`);
    const { defaults, overrides } = this.json<Partial<Record<string, Properties>>>(
      reply,
      'its configuration',
    );
    if (overrides?.uri) this.#base = `${requireUrl(overrides.uri, "the catalog's own uri")}/v1`;
    return (this.#config = { ...defaults, ...overrides });
  }

  /** `path` comes after the catalog's prefix. */
  async get(path: string, etag?: string): Promise<Reply> {
    return this.#getRetrying(await this.#urlOf(path), etag);
  }

  /** A POST is never retried: after a lost reply, a second try would conflict with the first. */
  async post(path: string, body: object, token?: string): Promise<Reply> {
    return this.#send(await this.#urlOf(path), {
      body: formatExactly(body),
      token,
      silenceMs: SINGLE_TRY_SILENCE_MS,
    });
  }

  /** Has the catalog sign a request to a table's store, at the address that it gave with the table. */
  async sign(request: Signable, properties: Properties): Promise<Pick<Signable, 'headers'>> {
    const setting = (name: string): string | undefined =>
      properties[`signer.${name}`] ?? properties[`s3.signer.${name}`];
    const endpoint = setting('endpoint') ?? 'v1/aws/s3/sign';
    const base = setting('uri') ?? this.#base.slice(0, -'/v1'.length);
    const url = requireUrl(
      URL.canParse(endpoint) ? endpoint : `${base.replace(/\/+$/, '')}/${endpoint.replace(/^\/+/, '')}`,
      "the catalog's signer",
    );
    const reply = await this.#send(url, {
      body: JSON.stringify(request),
      token: properties.token,
      silenceMs: SINGLE_TRY_SILENCE_MS,
    });
    return this.json(reply, 'a signature');
  }

  /** Parses the body of a successful reply. `what` names the request in an error. */
  json<T>(reply: Reply, what: string): T {
    if (reply.status >= 300) throw this.failure(reply, what);
    try {
      return parseExactly(reply.text) as T;
    } catch {
      throw new UserError(`the answer of ${this.#name} for ${what} is not JSON`, ADDRESS);
    }
  }

  failure({ status, text }: Reply, what: string): UserError {
    const message = `status ${status} from ${this.#name} for ${what}${this.#quote(text)}`;
    if (isTransient(status)) return new Unavailable(message, 'try again when the catalog is well');
    if (status >= 300 && status < 400)
      return new UserError(
        message,
        'that is a redirect; give the address that it leads to, such as the https one',
      );
    return new UserError(message, [401, 403, 419].includes(status) ? this.#helpWithRefusal(text) : ADDRESS);
  }

  #helpWithRefusal(text: string): string {
    const { sigv4 } = this.#address;
    if (sigv4)
      return `check that --catalog-sigv4 ${sigv4} names the catalog's service, and that AWS's credentials may use the namespace there`;
    return /Missing Authentication Token/i.test(text)
      ? "this catalog is AWS's: give --catalog-sigv4 glue or s3tables"
      : AUTHENTICATE;
  }

  /** The server's own message, with secrets masked, since a server may repeat what it was sent. */
  #quote(text: string): string {
    let said = /"(?:message|error_description)"\s*:\s*"((?:[^"\\]|\\.)*)"/.exec(text)?.[1] ?? '';
    const { token, credential } = this.#address;
    for (const secret of [token, this.#tokens?.lastToken, credential?.slice(credential.indexOf(':') + 1)])
      if (secret) said = said.replaceAll(secret, '***');
    return said && `: ${said.slice(0, MAX_QUOTED_CHARS)}`;
  }

  async #urlOf(path: string): Promise<string> {
    const { prefix } = await this.config();
    return [this.#base, prefix, path].filter(Boolean).join('/');
  }

  #getRetrying(url: string, etag?: string): Promise<Reply> {
    return withRetries(
      (silenceMs) => this.#send(url, { etag, silenceMs }),
      ({ status }) => isTransient(status),
    );
  }

  async #send(url: string, { token: given, ...sending }: Sending, renewed = false): Promise<Reply> {
    const { body, etag, silenceMs } = sending;
    const token = given ?? (await this.#bearer());
    const asksAccess = this.#wantsAccess;
    const headers = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(etag && { 'if-none-match': etag }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...(asksAccess && { 'x-iceberg-access-delegation': 'vended-credentials,remote-signing' }),
    };
    const request = { method: body === undefined ? 'GET' : 'POST', headers, body };
    const reply = await this.#fetch(
      url,
      { ...request, headers: await this.#signed({ ...request, url }) },
      silenceMs,
    );
    if (asksAccess && [400, 403, 422].includes(reply.status) && CANNOT_VEND.test(reply.text)) {
      this.#wantsAccess = false;
      return this.#send(url, { token: given, ...sending }, renewed);
    }
    if (![401, 419].includes(reply.status)) return reply;
    if (given) return this.#send(url, sending);
    if (renewed || !this.#tokens) return reply;
    this.#tokens.invalidate();
    return this.#send(url, sending, true);
  }

  async #signed(request: AwsRequest): Promise<Record<string, string>> {
    return (
      (await this.#signer?.sign(request).catch((error: unknown) => {
        if (!(error instanceof NoAwsCredentials) || !this.#config) throw error;
        throw new Unavailable(error.message, error.help);
      })) ?? request.headers
    );
  }

  async #fetch(url: string, init: RequestInit, silenceMs: number): Promise<Reply> {
    const giveUp = new AbortController();
    const silence = setTimeout(
      () => giveUp.abort(new Error(`no answer for ${silenceMs / 1000} s`)),
      silenceMs,
    );
    try {
      // A redirected POST becomes a GET, whose 200 would pass for a commit.
      const redirect = init.method === 'POST' ? 'manual' : 'follow';
      const response = await fetch(url, { ...init, redirect, signal: giveUp.signal });
      silence.refresh();
      const chunks: Uint8Array[] = [];
      for await (const chunk of response.body ?? []) {
        chunks.push(chunk as Uint8Array);
        silence.refresh();
      }
      const etag = response.headers.get('etag') ?? undefined;
      return { status: response.status, text: new TextDecoder().decode(Buffer.concat(chunks)), etag };
    } catch (error) {
      const cause = error instanceof Error && error.cause ? error.cause : error;
      throw new Unavailable(`cannot reach ${new URL(url).origin}: ${messageOf(cause)}`, ADDRESS);
    } finally {
      clearTimeout(silence);
    }
  }

  async #bearer(): Promise<string | undefined> {
    if (this.#tokens) return this.#tokens.token();
    const token = this.#address.token?.trim();
    if (/^[!-~]*$/.test(token ?? '')) return token;
    throw new UserError(
      '--catalog-token has a space or a character that no token has',
      'give the token alone',
    );
  }

  async #requestToken(request: TokenRequest): Promise<TokenResponse> {
    const { oauthUrl } = this.#address;
    const url = oauthUrl ? requireUrl(oauthUrl, '--catalog-oauth-url') : `${this.#base}/oauth/tokens`;
    const reply = await this.#fetch(url, { method: 'POST', ...request }, SINGLE_TRY_SILENCE_MS);
    if (reply.status >= 400 && !isTransient(reply.status)) {
      throw new UserError(
        `status ${reply.status} from ${new URL(url).origin} for an OAuth2 token${this.#quote(reply.text)}`,
        /invalid_scope/.test(reply.text)
          ? 'give the --catalog-oauth-scope that the catalog wants: for Polaris, PRINCIPAL_ROLE:ALL'
          : 'check --catalog-credential, --catalog-oauth-url and --catalog-oauth-scope',
      );
    }
    const { access_token, expires_in } = this.json<Partial<TokenResponse>>(reply, 'an OAuth2 token');
    if (access_token) return { access_token, expires_in };
    throw new UserError(
      `the answer of ${new URL(url).origin} has no OAuth2 token`,
      'check --catalog-oauth-url',
    );
  }
}
