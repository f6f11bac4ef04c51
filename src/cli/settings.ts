// The settings that every command accepts, and the flags and value parsers that several commands share.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { KafkaAccess, RegistryAccess } from '../model/access.ts';
import { UserError } from '../model/errors.ts';
import { type CatalogAddress, type Warehouse, warehouseOf } from '../model/warehouse.ts';
import { readClientConfig, type ClientConfig } from '../sources/kafka/config/client-config.ts';

export const EXIT = { fine: 0, findings: 1, couldNotRun: 2 } as const;

export interface Settings {
  projectDir: string;
  warehouse: Warehouse;
  brokers: string[];
  kafkaAccess: KafkaAccess;
  registry: string | undefined;
  registryAccess: RegistryAccess;
}

type CatalogFlag = 'catalog' | 'namespace' | `catalog${'Token' | 'Credential' | 'OauthUrl' | 'OauthScope'}`;
type OptionalFlag = 'warehouse' | 'brokers' | 'registry' | 'kafkaConfig' | CatalogFlag;
type Flags = { project: string } & Partial<Record<OptionalFlag, string>> & {
    catalogSigv4?: CatalogAddress['sigv4'];
  };

/** A flag that an EVENTFOLD_* variable can also set. An empty variable is unset. */
export function setting(flags: string, description: string): Option {
  const option = new Option(flags, description);
  const variable = `EVENTFOLD_${option.name().toUpperCase().replaceAll('-', '_')}`;
  const value = process.env[variable];
  // Commander would switch a flag on for any value, even "false".
  // Kubernetes sets EVENTFOLD_PORT to an address, if a service is named eventfold.
  const isOff = option.required
    ? /^(?:$|tcp:\/\/)/.test(value ?? 'unset')
    : value !== undefined && !/^(1|true|yes|on)$/i.test(value);
  return isOff ? option : option.env(variable);
}

/** `--format`, whose first choice is the default. It has no variable, since each command has other choices. */
export function formatOption(...choices: string[]): Option {
  return new Option('--format <format>', 'how to print the result').choices(choices).default(choices[0]);
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`give a whole number from ${least} to ${most}`);
  };
}

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function millisecondsOf(text: string): number {
  const [, count, unit] = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/.exec(text.trim().toLowerCase()) ?? [];
  return text === '0' ? 0 : Math.round(Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

/** Parses a duration into milliseconds. The unit is required, because `500` could mean seconds or milliseconds. */
export function duration(least: string, most: string): (text: string) => number {
  return (text) => {
    const ms = millisecondsOf(text);
    if (ms >= millisecondsOf(least) && ms <= millisecondsOf(most)) return ms;
    throw new InvalidArgumentError(`give a time from ${least} to ${most}, with its unit: ms, s, m, h or d`);
  };
}

/** Parses a flag that may be repeated, or have commas between its values. */
export function nameList(text: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, ...(text.match(/[^\s,]+/g) ?? [])])];
}

/** The flag of every command that changes a table to follow the mappings. */
export function acceptMovedOption(): Option {
  return setting(
    '--accept-moved <tables>',
    'go on although the mappings name none of the topics that these tables have read, or not the one that they are published to',
  ).argParser(nameList);
}

export function addSettings(program: Command): void {
  for (const option of [
    setting('--project <dir>', 'the folder of mappings/ and queries/').default('.'),
    setting(
      '--warehouse <place>',
      "where tables live: a folder, s3://bucket/path, or a --catalog's name for it (default: <project>/.eventfold/warehouse)",
    ),
    setting('--brokers <list>', 'Kafka brokers, as host:port,host:port'),
    setting('--registry <url>', 'a Confluent-compatible Schema Registry'),
    setting(
      '--kafka-config <file>',
      'a client.properties: brokers, TLS, SASL, the registry and its credentials',
    ),
    setting('--catalog <url>', 'an Iceberg REST catalog'),
    setting('--namespace <name>', "the tables' namespace in the catalog"),
    setting('--catalog-token <secret>', "the catalog's bearer token"),
    setting('--catalog-credential <id:secret>', "the catalog's OAuth2 client credentials"),
    setting('--catalog-oauth-url <url>', "where to exchange them for a token (default: the catalog's own)"),
    setting('--catalog-oauth-scope <scope>', 'the scope to ask for'),
    setting('--catalog-sigv4 <service>', "sign the catalog's requests with AWS's credentials").choices([
      'glue',
      's3tables',
    ]),
  ]) {
    program.addOption(option.helpGroup('Settings, before or after any command:'));
  }
}

function givenWarehouse(given: Flags): Warehouse | undefined {
  const details = {
    namespace: given.namespace,
    token: given.catalogToken,
    credential: given.catalogCredential,
    oauthUrl: given.catalogOauthUrl,
    oauthScope: given.catalogOauthScope,
    sigv4: given.catalogSigv4,
  };
  if (given.catalog) return { catalog: given.catalog, warehouse: given.warehouse, ...details };
  // Otherwise the tables would silently go to a local folder.
  if (Object.values(details).some(Boolean))
    throw new UserError('--namespace and the --catalog-… settings need a catalog', 'add --catalog URL');
  return given.warehouse;
}

/**
 * A flag takes precedence over the same setting in --kafka-config. That file is read only when a command uses one of
 * its settings.
 */
export function settingsOf(command: Command): Settings {
  const given = command.optsWithGlobals<Flags>();
  const projectDir = resolve(given.project);
  let read: ClientConfig | undefined;
  const config = (): ClientConfig | undefined =>
    given.kafkaConfig ? (read ??= readClientConfig(given.kafkaConfig)) : undefined;
  return {
    projectDir,
    warehouse: warehouseOf(projectDir, givenWarehouse(given)),
    get brokers() {
      return nameList(given.brokers ?? config()?.brokers ?? '');
    },
    get kafkaAccess() {
      return config()?.kafkaAccess ?? {};
    },
    get registry() {
      return given.registry || config()?.registry;
    },
    get registryAccess() {
      return config()?.registryAccess ?? {};
    },
  };
}

/** The default warehouse is inside the project, so without a .gitignore `git add -A` would commit the events. */
export function keepOutOfGit({ projectDir, warehouse }: Pick<Settings, 'projectDir' | 'warehouse'>): void {
  if (typeof warehouse !== 'string' || warehouse !== warehouseOf(projectDir, undefined)) return;
  try {
    mkdirSync(dirname(warehouse), { recursive: true });
    writeFileSync(join(dirname(warehouse), '.gitignore'), '*\n', { flag: 'wx' });
  } catch {
    // Either the file exists, or the folder cannot be written, which opening the warehouse explains better.
  }
}

/** Adds the flags that say how CSV and JSON files are written, for the commands that read them. */
export function addTextOptions(command: Command): void {
  command
    .option('--encoding <name>', 'of CSV and JSON files, such as windows-1252 (default: utf-8)')
    .addOption(
      new Option(
        '--decimal-mark <mark>',
        'for a CSV file that does not show whether 2.500 is 2.5 or 2500',
      ).choices(['point', 'comma']),
    )
    .addOption(
      new Option(
        '--date-order <order>',
        'for a CSV file that does not show whether 03/04/2026 is in April or March',
      ).choices(['dmy', 'mdy']),
    );
}
