import { Option, type Command } from 'commander';
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import type { SampleOptions } from '../../authoring/infer/inputs/file-events.ts';
import { printJson, warn } from '../output.ts';
import { addTextOptions, formatOption, nameList, settingsOf, wholeNumber } from '../settings.ts';

const EXAMPLES = `
Examples:
  eventfold infer schemas/ --table orders --topic order-events
  eventfold infer samples.jsonl --table orders --type-by meta.kind
  eventfold infer --topic order-events --brokers localhost:9092 --registry http://localhost:8081`;

interface Flags extends SampleOptions {
  topic?: string[];
  typeBy?: string;
  layout: 'consolidated' | 'nested';
  table: string;
  maxEvents: number;
  force?: boolean;
  dryRun?: boolean;
  format: string;
}

export function register(command: Command): void {
  command
    .description('draft mappings from schemas, sample events or a live topic')
    .argument('[path...]', 'Avro, Protobuf or JSON Schema files, sample events, folders of them, or -')
    .option(
      '--topic <name>',
      "the source's topic, which is read if no path is given; may be repeated",
      nameList,
    )
    .option('--type-by <expr>', "what names an event's type (default: it is looked for)")
    .addOption(
      new Option('--layout <layout>', 'whether types share columns, or each has a block')
        .choices(['consolidated', 'nested'])
        .default('consolidated'),
    )
    .option(
      '--payload <path>',
      "the field that holds the event, '$message', or none (default: an envelope is looked for)",
    )
    .option('--table <name>', 'the name of the table and of its map file', 'events')
    .option(
      '--max-events <count>',
      'the most events to read from each file or topic',
      wholeNumber(1, 1e9),
      100_000,
    )
    .option('--dry-run', 'print the draft, and write nothing')
    .option('--force', 'replace files that exist')
    .addOption(formatOption('text', 'json'))
    .addHelpText('after', EXAMPLES);
  addTextOptions(command);
  command.action(async (paths: string[], { topic: topics = [], typeBy, ...flags }: Flags) => {
    if (paths.length + topics.length === 0) {
      throw new UserError(
        'there is nothing to draft from',
        'give schema files, sample events, a folder or --topic NAME',
      );
    }
    const { projectDir } = settingsOf(command);
    const { infer } = await import('../../authoring/infer/infer.ts');
    const { reportJson, reportText } = await import('../../authoring/infer/report.ts');
    const kafka = paths.length > 0 ? undefined : await topicAccess(command, topics);
    const draft = await infer({ ...flags, projectDir, paths, topics, typeBy, kafka });
    if (!flags.dryRun)
      (await import('../../authoring/infer/write.ts')).writeDraft(projectDir, draft, flags.force ?? false);

    if (flags.format === 'json') printJson(reportJson(draft));
    else if (flags.dryRun) {
      process.stdout.write(draft.text);
      console.error(`\n${reportText(draft)}`);
    } else {
      const copies =
        draft.schemas.size > 0
          ? `, and ${counted(draft.schemas.size, 'schema')} in mappings/schemas/${draft.table}/`
          : '';
      console.log(
        `${reportText(draft)}\n\nWrote ${draft.mapPath}${copies}. Read it, edit it, and run \`eventfold check\`.`,
      );
    }
    // The draft compiles alone, but may clash with the project's other files.
    if (!flags.dryRun) (await import('../../compiler/project/load.ts')).loadPlan(projectDir);
  });
}

async function topicAccess(command: Command, topics: string[] | undefined) {
  const { brokers, kafkaAccess, registry: url, registryAccess: access } = settingsOf(command);
  const { registryClient } = await import('../../schemas/registry/client.ts');
  const registry = url ? registryClient({ url, access, warn, maxAttempts: 4, topics }) : undefined;
  return { brokers, kafkaAccess, warn, registry };
}
