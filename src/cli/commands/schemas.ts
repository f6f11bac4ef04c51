import type { Command } from 'commander';
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import type { PullRequest } from '../../authoring/schemas/pull-plan.ts';
import type { Pushed, PushRequest } from '../../authoring/schemas/push.ts';
import type { RegistryClient } from '../../schemas/registry/api.ts';
import { printJson } from '../output.ts';
import { EXIT, formatOption, settingsOf } from '../settings.ts';

const PULL_EXAMPLES = `
Examples:
  eventfold schemas pull --registry http://localhost:8081        the subjects of the sources' topics and types
  eventfold schemas pull --subject 'com.example.*'               subjects by name
  eventfold schemas pull --subject 'rides-*' --out schemas       with no project yet`;

const PUSH_EXAMPLES = `
Examples:
  eventfold schemas push --registry http://localhost:8081
  eventfold schemas push --table rides --subject ride-activity-value --dry-run`;

async function registryOf(command: Command): Promise<RegistryClient> {
  const { registry: url, registryAccess: access } = settingsOf(command);
  if (url === undefined)
    throw new UserError(
      'no registry was given',
      'add --registry URL, or schema.registry.url in --kafka-config',
    );
  const { registryClient } = await import('../../schemas/registry/client.ts');
  return registryClient({ url, access, maxAttempts: 5 });
}

async function pull(flags: PullRequest & { format: string }, command: Command): Promise<void> {
  const { pullSchemas } = await import('../../authoring/schemas/pull.ts');
  const { projectDir } = settingsOf(command);
  const { subjects, files, notes } = await pullSchemas(await registryOf(command), { ...flags, projectDir });
  const listed = files.map(({ path, subject, version, change }) => ({ path, subject, version, change }));
  if (flags.format === 'json') printJson({ subjects, files: listed });
  else
    for (const { path, subject, version } of listed) console.log(`${path}  (${subject}, version ${version})`);
  const done =
    files.length === 0
      ? 'up to date'
      : `${flags.dryRun ? 'would write' : 'wrote'} ${counted(files.length, 'file')}`;
  console.error(`${counted(subjects.length, 'subject')}: ${done}`);
  for (const note of notes) console.error(`help: ${note}`);
}

function pushedText({ table, subject, outcome, id, version, level, messages }: Pushed): string {
  const what = {
    registered: `is now version ${version} of ${subject} (id ${id})`,
    unchanged: `is already version ${version} of ${subject} (id ${id})`,
    accepted: `would be accepted by ${subject}`,
    incompatible: `is incompatible with ${subject}; \`eventfold check --against\` says which change breaks it`,
  }[outcome];
  return [`${table} ${what}${level ? `, with the level set to ${level}` : ''}`, ...messages].join('\n  ');
}

async function push(flags: PushRequest & { format: string }, command: Command): Promise<void> {
  const { loadPlan } = await import('../../compiler/project/load.ts');
  const { pushSchemas } = await import('../../authoring/schemas/push.ts');
  const plan = loadPlan(settingsOf(command).projectDir);
  const tables: Pushed[] = [];
  for await (const pushed of pushSchemas(await registryOf(command), plan, flags)) {
    tables.push(pushed);
    if (flags.format === 'text') console.log(pushedText(pushed));
  }
  if (flags.format === 'json') printJson({ tables });
  if (tables.some(({ outcome }) => outcome === 'incompatible')) process.exitCode = EXIT.findings;
}

export function register(command: Command): void {
  command
    .description("fetch the producers' schemas from the registry, or register the tables' schemas in it")
    .addHelpText('after', '\nExample:\n  eventfold schemas pull --registry http://localhost:8081');
  command
    .command('pull')
    .description("write the producers' schemas, with their references, into the folder that SCHEMAS names")
    .option('--source <name>', 'only this source')
    .option('--subject <names...>', "these subjects, in place of the source's own; * is a wildcard")
    .option('--out <dir>', 'another folder to write to')
    .option('--latest', 'only the latest version of each subject')
    .option('--force', 'replace files that were edited')
    .option('--dry-run', 'list the files, and write none')
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', PULL_EXAMPLES)
    .action(pull);
  command
    .command('push')
    .description("register each table's consolidated Avro schema")
    .option('--table <name>', 'only this table')
    .option('--subject <name>', "the subject (default: the table's RECORD, or else its name)")
    .option('--dry-run', 'ask whether the registry would take it, and change nothing')
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', PUSH_EXAMPLES)
    .action(push);
}
