// `schemas push`: registers each table's consolidated Avro schema.
import { avroSchemaOf } from '../../compiler/emit/avro.ts';
import { messageOf, UserError } from '../../model/errors.ts';
import { findByName } from '../../model/names.ts';
import type { CompatibilityLevel, Plan, Table } from '../../model/plan.ts';
import type { RegistryClient } from '../../schemas/registry/api.ts';
import { RegistryRefusal } from '../../schemas/registry/requests.ts';
import { subjectsOf, tableSubject } from '../../schemas/registry/subjects.ts';

export interface PushRequest {
  table?: string | undefined;
  subject?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface Pushed {
  table: string;
  subject: string;
  /** A dry run reports `accepted` instead of `registered`. */
  outcome: 'registered' | 'accepted' | 'unchanged' | 'incompatible';
  id?: number | undefined;
  version?: number | undefined;
  /** The subject's new compatibility level, if it changes. */
  level?: CompatibilityLevel | undefined;
  messages: string[];
}

function chooseTables({ tables }: Plan, { table: name, subject }: PushRequest): Table[] {
  const names = `the tables are ${tables.map((table) => table.name).join(', ')}`;
  if (name === undefined) {
    if (subject !== undefined && tables.length > 1)
      throw new UserError('--subject needs one table', `add --table; ${names}`);
    return tables;
  }
  const table = findByName(tables, name, (each) => each.name);
  if (!table) throw new UserError(`there is no table ${name}`, names);
  return [table];
}

async function push(
  registry: RegistryClient,
  table: Table,
  subject: string,
  text: string,
  dryRun: boolean,
): Promise<Pushed> {
  const schema = { schema: text };
  const exists = (await registry.versions(subject)) !== undefined;
  const before = await registry.level(subject);
  const level = exists && before === table.compatibility ? undefined : table.compatibility;
  const result = { table: table.name, subject, level, messages: [] };
  const found = exists ? await registry.lookUp(subject, schema) : undefined;
  if (level && !dryRun) await registry.setLevel(subject, level);
  if (found) return { ...result, outcome: 'unchanged', id: found.id, version: found.version };

  const restoreLevel = async (why: string): Promise<void> => {
    if (!level || !before || level === before || dryRun) return;
    await registry.setLevel(subject, before).catch((cause: unknown) => {
      const help = 'push again, or set the level back in the registry';
      throw new UserError(`${why}; ${subject} is left at ${level} instead of ${before}`, help, { cause });
    });
  };
  let id: number | undefined;
  let messages: string[];
  try {
    const verdict = await registry.compatibility(subject, schema);
    messages = verdict?.messages ?? [];
    if (verdict?.isCompatible !== false) {
      if (dryRun) return { ...result, outcome: 'accepted' };
      id = await registry.register(subject, schema);
    }
  } catch (error) {
    messages = [messageOf(error)];
    if (!(error instanceof RegistryRefusal && error.status === 409)) {
      await restoreLevel(messageOf(error));
      throw error;
    }
  }
  if (id !== undefined)
    return {
      ...result,
      outcome: 'registered',
      id,
      version: (await registry.lookUp(subject, schema))?.version,
    };
  await restoreLevel(`the schema of ${table.name} is incompatible`);
  return { ...result, level: undefined, outcome: 'incompatible', messages };
}

/** A subject is given its table's COMPATIBILITY level first, so that the registry judges by that. */
export async function* pushSchemas(
  registry: RegistryClient,
  plan: Plan,
  request: PushRequest,
): AsyncGenerator<Pushed> {
  const pushes = chooseTables(plan, request).map((table) => ({
    table,
    subject: request.subject ?? tableSubject(table),
    text: avroSchemaOf(table),
  }));
  for (const { table, subject } of pushes) {
    const source = plan.sources.find((each) => subjectsOf(each, [subject]).length > 0);
    if (source) {
      throw new UserError(
        `the subject ${subject} belongs to the producers of source ${source.name}`,
        `give table ${table.name} a RECORD name of its own, or another --subject`,
      );
    }
  }
  for (const { table, subject, text } of pushes)
    yield await push(registry, table, subject, text, request.dryRun === true);
}
