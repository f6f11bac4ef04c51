// Calls to S3: who makes them, how they are retried, and what their failures mean to a user.
import type { Agent } from 'node:http';
import type * as Sdk from '@aws-sdk/client-s3';
import { getOrCompute } from '../../base/collections.ts';
import { codeOf, messageOf, UserError } from '../../model/errors.ts';
import {
  encryptionHeaders,
  type RemoteSigner,
  remoteSigning,
  type S3Properties,
  type Signable,
  signsRemotely,
} from './s3-settings.ts';
import { SINGLE_TRY_SILENCE_MS, Unavailable, withRetries } from './storage.ts';

export type S3Call<T> = (client: Sdk.S3Client, sdk: typeof Sdk) => Promise<T>;

const CREDENTIALS =
  'set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, for a user who may list, get, put and delete there';
const ENDPOINT = 'check the address, AWS_REGION and, for a store other than AWS, AWS_ENDPOINT_URL';

export function statusOf(error: unknown): number | undefined {
  return (error as Partial<Sdk.S3ServiceException>).$metadata?.httpStatusCode;
}

function configOf(properties: S3Properties, silenceMs: number): Sdk.S3ClientConfig & { region: string } {
  const { env } = process;
  const endpoint = properties['s3.endpoint'] || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  if (endpoint && !/^https?:$/.test(URL.parse(endpoint)?.protocol ?? ''))
    throw new UserError('the S3 endpoint is not a URL', 'write AWS_ENDPOINT_URL as in http://127.0.0.1:9000');
  const region = properties['client.region'] || properties['s3.region'];
  const accessKeyId = properties['s3.access-key-id'];
  const secretAccessKey = properties['s3.secret-access-key'];
  const pathStyle = properties['s3.path-style-access'];
  return {
    endpoint,
    forcePathStyle: pathStyle ? pathStyle.toLowerCase() === 'true' : endpoint !== undefined,
    region: region || env.AWS_REGION || env.AWS_DEFAULT_REGION || 'us-east-1',
    ...(accessKeyId &&
      secretAccessKey && {
        credentials: { accessKeyId, secretAccessKey, sessionToken: properties['s3.session-token'] },
      }),
    // The caller knows which calls may be repeated, and the SDK cannot repeat a stream.
    maxAttempts: 1,
    // Other makers' stores refuse the newer checksums.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    requestHandler: { connectionTimeout: Math.min(silenceMs, 10_000), socketTimeout: silenceMs },
    logger: { debug() {}, info() {}, warn() {}, error() {} },
  };
}

/** S3 names a bucket's region when it refuses a request that was made for another. */
function regionNamedBy(error: unknown): string | undefined {
  if (![301, 307, 400].includes(statusOf(error) ?? 0)) return undefined;
  return (error as Sdk.S3ServiceException).$response?.headers['x-amz-bucket-region'];
}

function explain(error: unknown, uri: string): unknown {
  if (error instanceof UserError || !(error instanceof Error)) return error;
  // An error of the local disk is not S3's to explain.
  if ('path' in error || codeOf(error) === 'ENOSPC') return error;
  if (error.name === 'CredentialsProviderError')
    return new UserError(`there are no credentials for ${uri}`, CREDENTIALS);
  const status = statusOf(error);
  if (status === undefined || status < 300)
    return new Unavailable(`cannot reach ${uri}: ${messageOf(error) || String(codeOf(error))}`, ENDPOINT);
  const message = `S3 answered ${status} ${error.name} for ${uri}`;
  if (status === 429 || error.name === 'RequestTimeout' || (status >= 500 && status !== 501))
    return new Unavailable(message, 'try again when the store is well');
  if (error.name === 'NoSuchBucket') return new UserError(message, 'make the bucket, or correct its name');
  if (error.name === 'AccessDenied' || status === 405) return new AccessDenied(message, CREDENTIALS);
  return new UserError(message, status === 401 || status === 403 ? CREDENTIALS : ENDPOINT);
}

/** Closes the connections that a client keeps for later calls. */
function closeIdleSockets({ config }: Sdk.S3Client): void {
  const handler = config.requestHandler as unknown as {
    httpHandlerConfigs(): { httpAgent?: Agent; httpsAgent?: Agent };
  };
  const { httpAgent, httpsAgent } = handler.httpHandlerConfigs();
  for (const agent of [httpAgent, httpsAgent])
    for (const socket of Object.values(agent?.freeSockets ?? {}).flat()) socket?.destroy();
}

/** What a catalog does for the connection to one of its tables. */
export interface Grantor {
  /** Asks for new credentials, which arrive through `configure`. */
  renew: () => Promise<unknown>;
  sign: (request: Signable, properties: S3Properties) => ReturnType<RemoteSigner>;
}

/** S3 has refused the call for lack of a right. */
export class AccessDenied extends UserError {}

function clientOf(
  sdk: typeof Sdk,
  config: Sdk.S3ClientConfig & { region: string },
  properties: S3Properties,
  grantor: Grantor | undefined,
): Sdk.S3Client {
  const signing =
    grantor &&
    signsRemotely(properties) &&
    remoteSigning((request) => grantor.sign(request, properties), config.region);
  const client = new sdk.S3Client({ ...config, ...signing });
  client.middlewareStack.add(
    (next, { commandName }) =>
      (args) => {
        const request = args.request as { method: string; headers: Record<string, string> };
        if (commandName !== 'ListObjectsV2Command')
          Object.assign(request.headers, encryptionHeaders(properties, request.method));
        return next(args);
      },
    { step: 'build' },
  );
  return client;
}

export class S3Connection {
  #properties: S3Properties = {};
  readonly #grantor: Grantor | undefined;
  /** The clients by region and time limit, which the SDK fixes for each client. */
  #clients = new Map<string, Sdk.S3Client>();
  /** The regions of the buckets that are not in the configured one. */
  readonly #regions = new Map<string, string>();

  constructor(grantor?: Grantor) {
    this.#grantor = grantor;
  }

  configure(properties: S3Properties): void {
    if (JSON.stringify(properties) === JSON.stringify(this.#properties)) return;
    this.#properties = properties;
    this.#clients = new Map();
  }

  /** Makes a call without retrying it after a failure that may have had an effect. `uri` names the object in errors. */
  async once<T>(uri: string, call: S3Call<T>, silenceMs = SINGLE_TRY_SILENCE_MS): Promise<T> {
    const used = this.#properties;
    try {
      return await this.#send(uri, call, silenceMs).catch(async (error: unknown) => {
        // A catalog's keys may expire while the process is idle. A refused call has had no effect, so it can be
        // repeated.
        if (!used['s3.access-key-id'] || ![400, 401, 403].includes(statusOf(error) ?? 0)) throw error;
        if (this.#properties === used) await this.#grantor?.renew();
        if (this.#properties === used) throw error;
        return this.#send(uri, call, silenceMs);
      });
    } catch (error) {
      // What silenced one connection has often silenced the idle ones, and each would cost a call its time limit.
      if (statusOf(error) === undefined)
        for (const client of this.#clients.values()) closeIdleSockets(client);
      throw explain(error, uri);
    }
  }

  async #send<T>(uri: string, call: S3Call<T>, silenceMs: number): Promise<T> {
    const clients = this.#clients;
    const properties = this.#properties;
    const config = configOf(properties, silenceMs);
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    // Only a warehouse on S3 pays for loading it.
    const sdk = await import('@aws-sdk/client-s3');
    const clientFor = (region: string): Sdk.S3Client =>
      getOrCompute(clients, `${region} ${silenceMs}`, () =>
        clientOf(sdk, { ...config, region }, properties, this.#grantor),
      );
    const bucket = uri.split('/')[2]!;
    const tried = this.#regions.get(bucket) ?? config.region;
    // The SDK's own redirects would ask twice every time, and resend a stream that is already spent.
    return call(clientFor(tried), sdk).catch((error: unknown) => {
      const region = regionNamedBy(error);
      if (region === undefined || region === tried) throw error;
      this.#regions.set(bucket, region);
      return call(clientFor(region), sdk);
    });
  }

  /** Makes a call with retries. The call must do no harm if it takes effect twice. */
  retrying<T>(uri: string, call: S3Call<T>): Promise<T> {
    return withRetries((silenceMs) => this.once(uri, call, silenceMs));
  }
}
