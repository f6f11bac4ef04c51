// `schemas push`: registers each table's consolidated Avro schema.
import { avroSchemaOf } from '../../compiler/emit/avro.ts';
import { UserError } from '../../model/errors.ts';
import { findByName } from '../../model/names.ts';
import type { Plan, Table } from '../../model/plan.ts';
import type { RegistryClient } from '../../schemas/registry/api.ts';
import { registerAtLevel, type Registration } from '../../schemas/registry/register.ts';
import { subjectsOf, tableSubject } from '../../schemas/registry/subjects.ts';

export interface PushRequest {
  table?: string | undefined;
  subject?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface Pushed extends Registration {
  table: string;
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
    yield {
      table: table.name,
      ...(await registerAtLevel(registry, subject, text, table.compatibility, request.dryRun)),
    };
}
