// Tries a sample of each source's messages on two versions of a project. Nothing is stored.
import { listed } from '../../base/wording.ts';
import { namedTopics } from '../../compiler/topics.ts';
import { openCatalog } from '../../iceberg/catalog/open.ts';
import { UserError } from '../../model/errors.ts';
import { type Warehouse, warehouseText } from '../../model/warehouse.ts';
import type { KafkaClient } from '../../sources/kafka/client.ts';
import { holdFiles } from '../../tables/maintenance/hold.ts';
import { writerSchemasOf, type RegistrySettings } from '../pipeline/registry.ts';
import type { FileOptions } from './file-supply.ts';
import type { SampleSummary } from './report.ts';
import { type SampleTaker, type Supply, takeSample } from './sample.ts';
import { Side } from './side.ts';
import { type SourcePair, sourcesOf, VERSIONS } from './sources.ts';
import type { Trial } from './trial.ts';

export interface SampleOptions extends FileOptions, RegistrySettings {
  warehouse: Warehouse;
  /** For each source. */
  maxEvents: number;
  /** Is called only if a source has no archive. */
  connectKafka?: (() => Promise<KafkaClient>) | undefined;
}

function takerOf(trial: Trial, source: SourcePair): SampleTaker {
  // With no rules, a step costs no more than finding the message's type.
  const probes = VERSIONS.toReversed().flatMap((version) => {
    const own = source[version];
    const table = trial.tables
      .map((each) => each[version]?.table)
      .find((each) => own && each?.sources.includes(own.name));
    if (!own || !table) return [];
    const { unique: _unique, retain: _retain, ...plain } = table;
    return { own, side: new Side({ ...plain, mappings: [] }) };
  });
  return {
    typeCount: trial.missingTypes(source).length,
    missingTypes: () => trial.missingTypes(source),
    consume: (segment, filter) => trial.consume(source, segment, filter),
    typeFinder(segment, wanted) {
      const declares = ({ own }: (typeof probes)[number], name: string): boolean =>
        own.types.some((type) => type.name === name);
      const needed = [
        ...new Set([...wanted].flatMap((name) => probes.find((probe) => declares(probe, name)) ?? [])),
      ];
      for (const { own, side } of needed) side.begin(segment, own);
      return () => {
        for (const { side } of needed) {
          side.take();
          if (side.type !== undefined && wanted.has(side.type)) return side.type;
        }
        return undefined;
      };
    },
  };
}

/** Tries each source that feeds a table and has a supply. */
export async function trySupplies(
  trial: Trial,
  maxEvents: number,
  supplyOf: (source: SourcePair) => Promise<Supply | undefined>,
): Promise<SampleSummary[]> {
  const samples: SampleSummary[] = [];
  for (const source of trial.sources.filter((each) => trial.tablesOf(each).length > 0)) {
    const supply = await supplyOf(source);
    if (!supply) continue;
    try {
      const messages = await takeSample(supply, takerOf(trial, source), maxEvents);
      if (messages > 0) samples.push({ source: source.name, from: supply.from, messages });
    } finally {
      await supply.close();
    }
  }
  return samples;
}

async function tryFiles(trial: Trial, options: SampleOptions): Promise<SampleSummary[]> {
  const { withFileSupplies } = await import('./file-supply.ts');
  return withFileSupplies(trial.plans.after, options, (supplies) =>
    trySupplies(trial, options.maxEvents, ({ name }) => Promise.resolve(supplies.get(name))),
  );
}

async function tryStored(trial: Trial, options: SampleOptions): Promise<SampleSummary[]> {
  const { archiveSupply, kafkaSupply } = await import('./stored-supply.ts');
  const catalog = openCatalog(options.warehouse);
  const schemas = writerSchemasOf(
    options,
    namedTopics([...trial.plans.before.sources, ...trial.plans.after.sources]),
  );
  let kafka: KafkaClient | undefined;
  let release: (() => void) | undefined;
  try {
    return await trySupplies(trial, options.maxEvents, async (source) => {
      const archived = await archiveSupply(catalog, source, schemas);
      if (archived) release ??= holdFiles(() => catalog);
      if (archived || sourcesOf(source).every(({ topics }) => !topics)) return archived;
      kafka ??= await options.connectKafka?.();
      return kafka && kafkaSupply(kafka, source, schemas);
    });
  } finally {
    release?.();
    await kafka?.close();
  }
}

function noMessages({ files, warehouse, connectKafka }: SampleOptions): UserError {
  if (files.length > 0)
    return new UserError(`there are no messages to try in ${listed(files)}`, 'give files that hold events');
  const kafka = connectKafka ? "the sources' topics hold none" : 'no --brokers were given';
  return new UserError(
    `there are no messages to try: no archive in ${warehouseText(warehouse)} has any, and ${kafka}`,
    'give files of events, as in `eventfold diff --against main events/`, or set --warehouse or --brokers',
  );
}

/** Throws a UserError if there is nothing to compare, so that a result is never empty for want of messages. */
export async function trySample(trial: Trial, options: SampleOptions): Promise<SampleSummary[]> {
  const samples = await (options.files.length > 0 ? tryFiles(trial, options) : tryStored(trial, options));
  if (samples.length === 0) throw noMessages(options);
  if (trial.hasAccepted) return samples;
  const help =
    trial.lastReason === 'unknown_schema'
      ? 'add --registry URL'
      : "check that these are the project's messages; for files, see --source and --type";
  throw new UserError(
    `both versions reject every message, the last as ${trial.lastReason}, so there is nothing to compare`,
    help,
  );
}
