// Checks PARTITION BY against the transforms that Iceberg has for each type.
import type { Column, PartitionField } from '../../model/plan.ts';
import { typeName, type Field, type SqlType } from '../../model/types.ts';
import { unitAdvice } from '../functions/cast-advice.ts';
import { spellName } from '../spelling.ts';
import type { TableStatement } from '../syntax/ast.ts';
import { suggest } from './advice.ts';
import { declaredColumn } from './columns.ts';
import type { Report } from './reporter.ts';

type Transform = PartitionField['transform'];
type PartitionSyntax = NonNullable<TableStatement['partitionBy']>[number];

const INSTANTS: SqlType['kind'][] = ['timestamp', 'timestamptz'];
const ACCEPTED_KINDS: Record<Transform, SqlType['kind'][]> = {
  identity: ['boolean', 'int', 'bigint', 'decimal', 'string', 'enum', 'uuid', 'date', 'time', ...INSTANTS],
  hour: INSTANTS,
  day: ['date', ...INSTANTS],
  month: ['date', ...INSTANTS],
  year: ['date', ...INSTANTS],
};
const TIME_TRANSFORMS: Transform[] = ['hour', 'day', 'month', 'year'];

/** Whether the type places a row on the calendar, which a time of day does not. */
export function isTime({ kind }: SqlType): boolean {
  return ACCEPTED_KINDS.day.includes(kind);
}

export function checkPartitioning(
  { partitionBy = [] }: TableStatement,
  columns: Column[],
  invalid: Set<Field>,
  report: Report,
): PartitionField[] {
  const fields: PartitionField[] = [];
  for (const syntax of partitionBy) {
    const transform = transformOf(syntax, report);
    const column = declaredColumn(syntax.column, columns, report);
    if (transform === undefined || column === undefined || invalid.has(column)) continue;
    if (!ACCEPTED_KINDS[transform].includes(column.type.kind)) {
      const how = transform === 'identity' ? 'by' : `by the ${transform} of`;
      report(
        'bad-partition',
        syntax.at,
        `a table cannot be partitioned ${how} ${column.name}, which is ${typeName(column.type)}`,
        helpWithType(transform, column),
      );
    } else if (fields.some((field) => field.column === column.name)) {
      report(
        'bad-partition',
        syntax.at,
        `the table is already partitioned by ${column.name}`,
        'keep only the finer of the two',
      );
    } else {
      fields.push({ column: column.name, transform });
    }
  }
  return fields;
}

function transformOf({ transform }: PartitionSyntax, report: Report): Transform | undefined {
  if (transform === undefined) return 'identity';
  const known = TIME_TRANSFORMS.find((name) => name === transform.text.toLowerCase());
  const message = `there is no transform ${transform.text}`;
  return (
    known ??
    report('bad-partition', transform.at, message, ...suggest(transform, TIME_TRANSFORMS, 'transforms'))
  );
}

function helpWithType(transform: Transform, { name, type }: Column): string {
  if (transform === 'identity')
    return 'choose a column with few distinct values, such as a discriminator, or day(…) of a time';
  if (type.kind === 'date') return `write day(${spellName(name)})`;
  return `declare ${name} as TIMESTAMPTZ; to fill it from a number, ${unitAdvice()}`;
}
