// `check --registry`: compares the project with producers' registered schemas, and each table with its own subject.
import { distance } from 'fastest-levenshtein';
import { nearestName } from '../../../base/nearest-name.ts';
import type { CompiledProject } from '../../../compiler/project/compile-project.ts';
import { UserError } from '../../../model/errors.ts';
import type { Table } from '../../../model/plan.ts';
import { parseAvroSchema } from '../../../schemas/avro/parse.ts';
import type { AvroType } from '../../../schemas/avro/schema.ts';
import type { RegistryClient, VersionedSchema } from '../../../schemas/registry/api.ts';
import { historyOf, registryClient } from '../../../schemas/registry/client.ts';
import { referencesOf } from '../../../schemas/registry/references.ts';
import { registryAddress, type RegistryOptions } from '../../../schemas/registry/requests.ts';
import { tableSubject, valueSubject } from '../../../schemas/registry/subjects.ts';
import { SchemaError } from '../../../schemas/schema-error.ts';
import type { EarlierSchema } from '../drift/avro-compatibility.ts';
import { historyFindings } from '../drift/exported-schema.ts';
import { finding, keywordSpan, mergeDrifts, type Drift, type Finding } from '../finding.ts';
import { readSource } from './producers.ts';
import { compareRegistered, labelOf } from './versions.ts';

export interface RegistryCheck extends Pick<RegistryOptions, 'url' | 'access'> {
  /** Subjects of the tables' own schemas, each as `subject` or `table=subject`. */
  subjects?: string[] | undefined;
}

const MAX_ATTEMPTS = 4;
/** How long to wait for the list of subjects. Each further address adds the time that a request takes to fail over. */
const FIRST_ANSWER_SECONDS = 15;
const FAILOVER_SECONDS = 30;
const MAX_TYPOS = 2;

const publishedSubject = ({ publishTo }: Table): string | undefined => publishTo && valueSubject(publishTo);

export async function compareRegistry(
  project: CompiledProject,
  { subjects = [], ...options }: RegistryCheck,
): Promise<Drift> {
  const { plan } = project;
  const given = subjectsByTable(plan.tables, subjects);
  const { registry, all } = await connect(options);
  const own = new Set([
    ...plan.tables.map(tableSubject),
    ...given.values(),
    ...plan.tables.flatMap((table) => publishedSubject(table) ?? []),
  ]);
  const producers = all.filter((subject) => !own.has(subject));

  const parts: Partial<Drift>[] = [];
  for (const source of plan.sources) {
    const { versions, findings } = await readSource(registry, source, plan, producers);
    parts.push({ findings }, compareRegistered(project, versions));
  }
  for (const table of plan.tables) {
    // The publisher registers its subject itself, so that one need not exist, and the table need have no other.
    const published = publishedSubject(table);
    const subjects = [given.get(table) ?? tableSubject(table), ...(published ? [published] : [])];
    const isOptional = (subject: string): boolean => published !== undefined && subject !== given.get(table);
    for (const subject of new Set(subjects.filter((each) => all.includes(each) || !isOptional(each))))
      parts.push({
        findings: await compareHistory(registry, table, subject, subject === given.get(table), all),
      });
  }
  return mergeDrifts(parts);
}

/** Lists the subjects under a deadline, because a firewall may drop packets silently and retries would take minutes. */
async function connect(options: RegistryCheck): Promise<{ registry: RegistryClient; all: string[] }> {
  const addresses = registryAddress(options.url).map(({ base }) => base);
  const seconds = FIRST_ANSWER_SECONDS + FAILOVER_SECONDS * (addresses.length - 1);
  const silence = new AbortController();
  const timer = setTimeout(() => {
    const message = `the registry at ${addresses.join(', ')} has not answered in ${seconds} seconds`;
    silence.abort(new UserError(message, 'check its address'));
  }, seconds * 1000);
  const registry = registryClient({ ...options, maxAttempts: MAX_ATTEMPTS, signal: silence.signal });
  try {
    return { registry, all: await registry.subjects() };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const skip =
      'to check without the one that --registry, EVENTFOLD_REGISTRY or --kafka-config names, pass --skip-registry';
    throw new UserError(error.message, [error.help, skip].filter(Boolean).join('; '));
  } finally {
    clearTimeout(timer);
  }
}

function subjectsByTable(tables: Table[], given: string[]): Map<Table, string> {
  return new Map(
    given.map((text) => {
      const table = tables.find(({ name }) => text.startsWith(`${name}=`));
      if (table) return [table, text.slice(table.name.length + 1)];
      if (tables.length === 1) return [tables[0]!, text];
      throw new UserError(
        `--subject ${text} does not say which table it is for`,
        `write --subject ${tables[0]!.name}=${text}`,
      );
    }),
  );
}

/** Compatibility is checked here and not by the registry, which passes any schema against a subject that it lacks. */
async function compareHistory(
  registry: RegistryClient,
  table: Table,
  subject: string,
  isGiven: boolean,
  all: string[],
): Promise<Finding[]> {
  const at = keywordSpan(table);
  const versions = await historyOf(registry, subject);
  if (versions === undefined) {
    const near = nearestName(subject, all);
    const isMistyped = isGiven || (near !== undefined && distance(subject, near) <= MAX_TYPOS);
    const help = 'register it with `eventfold schemas push`, or name another with --subject';
    return [
      finding(isMistyped ? 'unknown-subject' : 'unregistered-table', table, at, {
        message: `the subject ${subject} does not exist, so ${table.name} has no history to be checked against`,
        help: near ? `did you mean ${near}? If not, ${help}` : help,
      }),
    ];
  }

  const history: EarlierSchema[] = [];
  const findings: Finding[] = [];
  for (const version of versions) {
    try {
      history.push({ label: labelOf(version), schema: await avroOf(registry, version) });
    } catch (error) {
      if (!(error instanceof SchemaError)) throw error;
      const message = `${labelOf(version)} is left out of the comparison: ${error.message}`;
      findings.push(finding('incomplete-comparison', table, at, { message, help: error.help }));
    }
  }
  return [...findings, ...historyFindings(table, history)];
}

async function avroOf(registry: RegistryClient, version: VersionedSchema): Promise<AvroType> {
  if (version.schemaType !== 'AVRO')
    throw new SchemaError(`it is ${version.schemaType}, and a table's schema is Avro`);
  const known = new Map<string, AvroType>();
  for (const { schema } of await referencesOf(registry, version)) parseAvroSchema(schema, known);
  return parseAvroSchema(version.schema, known);
}
