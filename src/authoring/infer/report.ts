// Prints infer's summary of a draft, as text or as JSON.
import { aligned, indented, spaced } from '../../base/text-layout.ts';
import { listed, counted, grouped } from '../../base/wording.ts';
import { isTimestamp, type Field } from '../../model/types.ts';
import type { FieldDrift } from './findings.ts';
import type { Draft } from './infer.ts';

const MAX_LINES = 20;
const MAX_TYPE_LENGTH = 60;

function section(title: string, lines: string[]): string[][] {
  const more =
    lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more, which --format json lists`] : [];
  return lines.length === 0 ? [] : [[title, ...indented([...lines.slice(0, MAX_LINES), ...more])]];
}

const symbolsOf = (symbols: Map<unknown, string>): string[] => [...new Set(symbols.values())];

function whyNoTime(shared: Field[]): string {
  const times = shared.filter(({ type }) => isTimestamp(type)).map(({ name }) => name);
  return times.length > 0
    ? `nothing says whether ${listed(times)} is the event's own time`
    : 'no time is in every type';
}

function tableLines({ layout: { shared, discriminators, partial, blocks, time } }: Draft): string[] {
  const named = (noun: string, items: { name: string }[]): string[][] =>
    items.length === 0 ? [] : [[counted(items.length, noun), listed(items.map(({ name }) => name))]];
  return aligned([
    ...named('shared column', shared),
    ...discriminators.map(({ name, symbols }) => ['discriminator', `${name}: ${listed(symbolsOf(symbols))}`]),
    ...named('partly filled column', partial),
    ...named('block', blocks),
    ['partitioned', time ? `by day(${time.name})` : `not at all: ${whyNoTime(shared)}`],
  ]);
}

function overlapLines({ types, findings: { overlap } }: Draft): string[] {
  if (types.length < 2 || overlap.fields === 0) return [];
  const { fields, distinct, inEveryType, inSeveralTypes, inOneType } = overlap;
  return [
    `${counted(fields, 'field')} come to ${distinct} different ones, so ${Math.round(100 * (1 - distinct / fields))}% repeat.`,
    `In every type: ${inEveryType}. In several: ${inSeveralTypes}. In one: ${inOneType}.`,
  ];
}

function driftRow({ field, kind, variants }: FieldDrift): string[] {
  const short = (text: string): string =>
    text.length > MAX_TYPE_LENGTH ? `${text.slice(0, MAX_TYPE_LENGTH)}…` : text;
  const owners = (types: string[]): string =>
    types.length > 2 ? counted(types.length, 'type') : types.join(' and ');
  return [field, kind, variants.map(({ value, types }) => `${short(value)} in ${owners(types)}`).join('; ')];
}

function noteLines({ notes, trial, findings: { unitless } }: Draft): string[] {
  const { tried, rejected, reason } = trial;
  const units = 'epoch_ms, to_timestamp or make_timestamp';
  const lines: string[] = [];
  if (rejected > 0)
    lines.push(
      `Of ${counted(tried, 'sample event')} tried, ${rejected} would be rejected, such as one in ${reason}.`,
    );
  if (unitless.length > 0)
    lines.push(`Left as numbers, in no known unit: ${listed(unitless)}. For a time, use ${units}.`);
  return [...lines, ...notes];
}

export function reportText(draft: Draft): string {
  const { table, types, sampleCount, trial, findings } = draft;
  const samples = sampleCount > 0 ? ` and ${counted(sampleCount, 'sample event')}` : '';
  const tried = trial.tried < sampleCount ? `Each of the ${grouped(trial.tried)} tried` : 'Each sample';
  const passed =
    trial.tried > 0 && trial.rejected === 0
      ? ` ${tried} makes a row${trial.ignored > 0 ? `, but for ${grouped(trial.ignored)} ignored` : ''}.`
      : '';
  const misfits = findings.misfits.map(({ type, fields, shared }) => [
    type,
    `${shared} of its ${counted(fields, 'field')} in most types`,
  ]);
  return spaced([
    [`${counted(types.length, 'event type')}${samples}.${passed}`],
    ...section(`Table ${table}`, tableLines(draft)),
    ...section('Overlap', overlapLines(draft)),
    ...section('Drift between the types', aligned(findings.drift.map(driftRow))),
    ...section('Types that share too little, and may be better in a table of their own', aligned(misfits)),
    ...section('To look at', noteLines(draft)),
  ]).join('\n');
}

export function reportJson(draft: Draft): unknown {
  const { table, mapPath, text, schemas, types, layout, findings } = draft;
  return {
    table,
    file: mapPath,
    text,
    schemaFiles: [...schemas.keys()],
    types,
    sharedColumns: layout.shared.map(({ name }) => name),
    partialColumns: layout.partial.map(({ name }) => name),
    discriminators: layout.discriminators.map(({ name, symbols }) => ({ name, symbols: symbolsOf(symbols) })),
    blocks: layout.blocks.map(({ name, members }) => ({
      name,
      members: members.map((member) => member.name),
    })),
    ...findings,
    samples: { read: draft.sampleCount, tried: draft.trial.tried, rejected: draft.trial.rejected },
    notes: draft.notes,
  };
}
