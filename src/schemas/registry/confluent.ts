// The part of Confluent's Schema Registry API that eventfold uses. Apicurio and Karapace offer it too.
import { unescape } from 'node:querystring';
import { tryParseJson } from '../../base/json.ts';
import { UserError } from '../../model/errors.ts';
import type { CompatibilityLevel } from '../../model/plan.ts';
import { SchemaError } from '../schema-error.ts';
import type { NewSchema, RegisteredSchema, RegistryClient, SubjectVersion, VersionedSchema } from './api.ts';
import { partsOfId } from './ids.ts';
import { registryAddress, RegistryRefusal, requester, type RegistryOptions } from './requests.ts';
import { contextOf, keySubject, valueSubject } from './subjects.ts';

const PAGE_SIZE = 1000;
const CONTEXTS_KEPT_MS = 60_000;

type Verdict = { is_compatible: boolean; messages?: string[] };

/** Confluent leaves the type out for Avro, and Apicurio for any language. */
export function schemaTypeOf(schema: string): string {
  if (
    /^\s*(?:\/\/.*\s*|\/\*[^]*?\*\/\s*)*(?:syntax|edition|package|import|option|message|enum)\b/.test(schema)
  )
    return 'PROTOBUF';
  const { type, $schema, oneOf, properties } = (tryParseJson(schema) ?? {}) as Record<string, unknown>;
  return type === 'object' || (type === undefined && ($schema ?? oneOf ?? properties)) ? 'JSON' : 'AVRO';
}

/** For a registry that lacks an endpoint. */
function unlessMissing(error: unknown): undefined {
  if (!(error instanceof RegistryRefusal && [404, 405].includes(error.status))) throw error;
}

export function confluentClient(options: RegistryOptions, apiOf?: (base: string) => string): RegistryClient {
  const send = requester(options, apiOf);
  const named = subjectNamer(registryAddress(options.url)[0]!.base);
  const encode = (subject: string): string => encodeURIComponent(subject.toWellFormed());
  const has = (member: string) => (json: Record<string, unknown>) => json[member] !== undefined;
  // A numbered version never changes, so each is fetched only once.
  const knownVersions = new Map<string, VersionedSchema>();

  async function schemaAt<T extends RegisteredSchema>(
    request: Parameters<typeof send>[0],
    body?: NewSchema,
  ): Promise<T | undefined> {
    const found = await send<Partial<T>>(request, ({ schema }) => typeof schema === 'string', body);
    if (!found) return undefined;
    const whole = {
      ...found,
      schemaType: found.schemaType ?? schemaTypeOf(found.schema!),
      references: found.references ?? [],
    };
    return withSubjectsNamed(whole as T, named);
  }

  async function list<T>(path: `/${string}`): Promise<T[] | undefined> {
    const all = new Set<T>();
    for (let offset = 0; ;) {
      const page = await send<T[]>(`GET ${path}?offset=${offset}&limit=${PAGE_SIZE}`, Array.isArray);
      if (!page) return undefined;
      const before = all.size;
      for (const item of page) all.add(item);
      // Only a page with nothing new ends the list. A server may cap the page size, or ignore paging and repeat
      // itself.
      if (all.size === before) return [...all];
      offset += page.length;
    }
  }

  async function byGuid(guid: string): Promise<RegisteredSchema | undefined> {
    try {
      return await schemaAt(`GET /schemas/guids/${guid}`);
    } catch (error) {
      if (!(error instanceof RegistryRefusal && error.status === 404)) throw error;
      // An older registry has no GUID endpoint, and one stray message must not stop a run. Asking for an unused id
      // tells that apart from a server that is no registry, for which it throws.
      await schemaAt(`GET /schemas/ids/${2 ** 31 - 1}`);
      return undefined;
    }
  }

  const versions = async (subject: string): Promise<number[] | undefined> =>
    (await list<number>(`/subjects/${encode(subject)}/versions`))?.sort((a, b) => a - b);

  let contexts: { hasOthers: Promise<boolean>; atMs: number } | undefined;

  function hasOtherContexts(): Promise<boolean> {
    if (!contexts || performance.now() - contexts.atMs > CONTEXTS_KEPT_MS) {
      const names = send<string[]>('GET /contexts', Array.isArray).catch((error: unknown) => {
        // Listing them takes a right of its own, which a consumer need not have.
        if (!(error instanceof RegistryRefusal)) throw error;
      });
      contexts = {
        hasOthers: names.then((all) => all?.some((name) => name !== '.') ?? false),
        atMs: performance.now(),
      };
    }
    return contexts.hasOthers;
  }

  /** Each context counts its own ids, and the registry searches the others only for a subject that it is given. */
  async function byNumber(id: number): Promise<RegisteredSchema | undefined> {
    const own = await schemaAt(`GET /schemas/ids/${id}`);
    if (own || !options.topics?.length || !(await hasOtherContexts())) return own;
    const found = new Map<string, RegisteredSchema>();
    for (const subject of options.topics.flatMap((topic) => [valueSubject(topic), keySubject(topic)])) {
      const schema = await schemaAt(`GET /schemas/ids/${id}?subject=${encode(subject)}`);
      if (schema) found.set(schema.schema, schema);
    }
    if (found.size > 1)
      throw new SchemaError('several contexts have that id; end --registry with /contexts/.name');
    return [...found.values()][0];
  }

  async function level(subject: string): Promise<CompatibilityLevel | undefined> {
    type Config = { compatibilityLevel?: CompatibilityLevel };
    const own = await send<Config>(`GET /config/${encode(subject)}?defaultToGlobal=true`, () => true);
    return own?.compatibilityLevel ?? (await send<Config>('GET /config', () => true))?.compatibilityLevel;
  }

  /** Apicurio and Karapace compare a schema only with a version that is named. */
  async function verdictsOn(subject: string, schema: NewSchema, numbers: number[]): Promise<Verdict[]> {
    const ask = (version: string): Promise<Verdict | undefined> =>
      send(
        `POST /compatibility/subjects/${encode(subject)}/versions${version}?verbose=true`,
        has('is_compatible'),
        schema,
      );
    const whole = await ask('').catch(unlessMissing);
    if (whole) return [whole];
    const verdicts = [];
    const isTransitive = (await level(subject))?.endsWith('TRANSITIVE');
    for (const number of numbers.slice(isTransitive ? 0 : -1)) verdicts.push(await ask(`/${number}`));
    return verdicts.filter((verdict) => verdict !== undefined);
  }

  return {
    async byId(id) {
      if (typeof id === 'number') return byNumber(id);
      const { kind, value } = partsOfId(id);
      if (kind === undefined) return byGuid(value);
      throw new SchemaError(
        kind === 'glue'
          ? "its id is AWS Glue's; write --registry glue://NAME"
          : "its id is Apicurio's; give --registry that server's address, which ends in /apis/registry/v2",
      );
    },
    async byVersion(subject, version) {
      const wanted = version < 0 ? 'latest' : `${version}?deleted=true`;
      const found =
        knownVersions.get(`${version} ${subject}`) ??
        (await schemaAt<VersionedSchema>(`GET /subjects/${encode(subject)}/versions/${wanted}`));
      if (found) knownVersions.set(`${found.version} ${subject}`, found);
      return found;
    },
    subjects: async () => ((await list<string>('/subjects')) ?? []).map(named),
    versions,
    lookUp: (subject, schema) => schemaAt(`POST /subjects/${encode(subject)}`, schema),
    async register(subject, schema) {
      const reply = await send<{ id: number }>(
        `POST /subjects/${encode(subject)}/versions`,
        has('id'),
        schema,
      );
      if (!reply) throw new UserError(`the registry lacks something that ${subject} refers to`);
      return reply.id;
    },
    async compatibility(subject, schema) {
      const numbers = await versions(subject);
      if (!numbers) return undefined;
      const verdicts = await verdictsOn(subject, schema, numbers);
      return {
        isCompatible: verdicts.every((each) => each.is_compatible),
        messages: verdicts.flatMap(({ messages = [] }) => messages),
      };
    },
    level,
    hasOwnLevel: async (subject) =>
      (await send(`GET /config/${encode(subject)}`, () => true).catch(unlessMissing)) !== undefined,
    async setLevel(subject, compatibility) {
      if (compatibility)
        await send(`PUT /config/${encode(subject)}`, has('compatibility'), { compatibility });
      else await send(`DELETE /config/${encode(subject)}`, 'text');
    },
  };
}

// A context is a namespace in a registry, with its own ids. An address that ends in /contexts/.name selects one, and
// the registry then answers with subjects that are spelled :.name:subject.

/** Returns a function that strips the address's own context from a subject, to give the name that producers use. */
function subjectNamer(base: string): (subject: string) => string {
  const [, name] = /\/contexts\/:?\.?([^/:]+):?$/.exec(unescape(base)) ?? [];
  return (subject) =>
    name !== undefined && contextOf(subject) === `:.${name}:` ? subject.slice(name.length + 3) : subject;
}

/** Applies `named` to a schema's subjects. A reference with no context is in the context of the referring schema. */
function withSubjectsNamed<T extends RegisteredSchema & Partial<SubjectVersion>>(
  schema: T,
  named: (subject: string) => string,
): T {
  const context = contextOf(schema.subject ?? '');
  return {
    ...schema,
    ...(schema.subject && { subject: named(schema.subject) }),
    references: schema.references.map(({ subject, ...rest }) => ({
      ...rest,
      subject: named(contextOf(subject) ? subject : context + subject),
    })),
  };
}
