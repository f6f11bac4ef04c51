// AWS Glue Schema Registry, which is only read. Its serializers name a schema after the topic, so the schema `orders`
// stands for the subject `orders-value`.
import { awsRegion, awsSigner, NoAwsCredentials } from '../../base/aws.ts';
import { UserError } from '../../model/errors.ts';
import { SchemaError } from '../schema-error.ts';
import type { RegisteredSchema, RegistryClient } from './api.ts';
import { httpJson, RegistryOutage } from './http.ts';
import { partsOfId } from './ids.ts';
import { GLUE_ADDRESS, RegistryRefusal, retrier, type RegistryOptions } from './requests.ts';
import { VALUE_SUFFIX, valueSubject } from './subjects.ts';

type Reply = Record<string, unknown>;

function onlyRead(): Promise<never> {
  return Promise.reject(
    new UserError("AWS Glue's registry is only read", "give --registry one that has Confluent's API"),
  );
}

function schemaOf({ SchemaDefinition, DataFormat }: Reply): RegisteredSchema {
  return { schema: String(SchemaDefinition), schemaType: String(DataFormat), references: [] };
}

export function glueClient(options: RegistryOptions): RegistryClient {
  const { url: address, signal = new AbortController().signal } = options;
  const RegistryName = GLUE_ADDRESS.exec(address)![1]!;
  const region = awsRegion();
  if (!region) throw new UserError(`${address} needs a region`, 'set AWS_REGION');
  const { AWS_ENDPOINT_URL_GLUE, AWS_ENDPOINT_URL } = process.env;
  const url = AWS_ENDPOINT_URL_GLUE || AWS_ENDPOINT_URL || `https://glue.${region}.amazonaws.com`;
  const signer = awsSigner({ service: 'glue', region });
  const retrying = retrier([{ base: address }], options);
  let hasSigned = false;

  async function attempt(action: string, body: string): Promise<Reply | undefined> {
    const unsigned = { 'content-type': 'application/x-amz-json-1.1', 'x-amz-target': `AWSGlue.${action}` };
    const headers = await signer
      .sign({ method: 'POST', url, headers: unsigned, body })
      .catch((error: unknown) => {
        throw hasSigned && error instanceof NoAwsCredentials
          ? new RegistryOutage(`cannot be asked, since ${error.message}`)
          : error;
      });
    hasSigned = true;
    const { status, json } = await httpJson({ method: 'POST', url, headers, body, signal });
    const reply = (json ?? {}) as Reply;
    if (status === 200 && json) return reply;
    const type = typeof reply.__type === 'string' ? reply.__type.replace(/^.*#/, '') : `${status}`;
    if (type === 'EntityNotFoundException') return undefined;
    if (/Throttling|OperationTimeout/.test(type)) throw new RegistryOutage(`answers ${type}`);
    const help = `check AWS_REGION, and that the credentials may call glue:${action}`;
    throw new RegistryRefusal(status, `the registry at ${address} answered ${type} to ${action}`, help);
  }

  const call = (action: string, request: object): Promise<Reply | undefined> =>
    retrying(() => attempt(action, JSON.stringify(request)));

  async function list(action: string, request: object): Promise<Reply[] | undefined> {
    const all: Reply[] = [];
    for (let NextToken: unknown; ;) {
      const page = await call(action, { ...request, NextToken });
      if (!page) return undefined;
      all.push(...((page.Schemas ?? []) as Reply[]));
      if (!(NextToken = page.NextToken)) return all;
    }
  }

  const idOf = (subject: string): object => ({
    SchemaId: { RegistryName, SchemaName: subject.slice(0, -VALUE_SUFFIX.length) },
  });

  async function byVersion(subject: string, version: number): ReturnType<RegistryClient['byVersion']> {
    if (!subject.endsWith(VALUE_SUFFIX)) return undefined;
    const SchemaVersionNumber = version < 0 ? { LatestVersion: true } : { VersionNumber: version };
    const found = await call('GetSchemaVersion', { ...idOf(subject), SchemaVersionNumber });
    return found?.Status === 'AVAILABLE'
      ? { ...schemaOf(found), subject, version: Number(found.VersionNumber) }
      : undefined;
  }

  return {
    async byId(id) {
      const { kind, value } = partsOfId(id);
      if (kind !== 'glue') throw new SchemaError(`its id is not AWS Glue's, and --registry is ${address}`);
      const found = await call('GetSchemaVersion', { SchemaVersionId: value });
      return found && schemaOf(found);
    },
    byVersion,
    async subjects() {
      const schemas = await list('ListSchemas', { RegistryId: { RegistryName } });
      if (!schemas)
        throw new UserError(
          `AWS Glue has no registry ${RegistryName} in ${region}`,
          'check --registry and AWS_REGION',
        );
      return schemas.map(({ SchemaName }) => valueSubject(String(SchemaName)));
    },
    async versions(subject) {
      const versions = subject.endsWith(VALUE_SUFFIX)
        ? await list('ListSchemaVersions', idOf(subject))
        : undefined;
      return versions?.map(({ VersionNumber }) => Number(VersionNumber)).sort((a, b) => a - b);
    },
    lookUp: onlyRead,
    register: onlyRead,
    compatibility: onlyRead,
    level: onlyRead,
    hasOwnLevel: onlyRead,
    setLevel: onlyRead,
  };
}
