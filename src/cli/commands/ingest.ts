import type { Command } from 'commander';
import { counted, grouped, listed, printable } from '../../base/wording.ts';
import type { UserError } from '../../model/errors.ts';
import type { IngestOptions } from '../../runtime/ingest/ingest.ts';
import type { FileResult } from '../../runtime/ingest/load.ts';
import type { Tally } from '../../runtime/pipeline/tally.ts';
import { errorText } from '../output.ts';
import {
  keepOutOfGit,
  acceptMovedOption,
  EXIT,
  settingsOf,
  addTextOptions,
  wholeNumber,
} from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
A file holds JSON (lines, an array, or indented objects), CSV, Avro or Parquet, and may be gzipped.
Records that do not say their type take it from --type, or from a file or folder named after it.
Records that were ingested before add nothing, so a file that has grown adds only its new ones.

Examples:
  eventfold ingest events.jsonl
  eventfold ingest old-tables/
  eventfold ingest from-excel.csv --encoding windows-1252
  zstd -dc orders.csv.zst | eventfold ingest - --type OrderPlaced`;

type Flags = Pick<
  IngestOptions,
  'source' | 'type' | 'asNew' | 'acceptMoved' | 'encoding' | 'decimalMark' | 'dateOrder' | 'workers'
>;

const MANY_FILES = 5;
/** Events choose these names, so the list needs a limit. */
const MAX_NEW_FIELDS = 1000;

const NO_TYPE =
  'help: if the records are all of one type, add --type NAME, or name the file or its folder after it';

const TOO_OLD =
  "help: mend the time in the file or in the mapping; to keep events this old, lengthen the table's RETAIN";

function headline({ path, status, records, known, namedType }: FileResult): string {
  if (status === 'refused') {
    const taken = namedType ? `, taken by its name for ${namedType},` : '';
    return `error: every event in ${path}${taken} would be rejected, so nothing of it was stored`;
  }
  if (status === 'interrupted') return `${path}: stopped early; ingest it again to go on from here`;
  const ofThem = known === records ? 'all' : grouped(known);
  const type = namedType ? ` of ${namedType}` : '';
  return `${path}: ${counted(records, 'record')}${type}${known > 0 ? `, ${ofThem} ingested before` : ''}`;
}

/** A misspelt or renamed field rejects nothing and leaves its column NULL, so nothing else would show it. */
function undeclaredWarning(names: string[]): string {
  return `warning: the files have fields that the mappings do not declare: ${printable(listed(names))}`;
}

export function register(command: Command): void {
  command
    .description('load files into the tables, through the mappings')
    .argument('<path...>', 'files, folders, or - for standard input')
    .option('--source <name>', 'the source whose events they hold, if there are several')
    .option('--type <name>', 'the event type of every record')
    .option('--as-new', 'store all of a file that begins like an ingested one and then differs')
    .option(
      '--workers <number>',
      'how many threads map a large file (default: one for each core, up to 4)',
      wholeNumber(1, 256),
    )
    .addOption(acceptMovedOption())
    .addHelpText('after', EXAMPLE);
  addTextOptions(command);
  command.action(async (files: string[], flags: Flags) => {
    const signal = stopSignal();
    const { projectDir, warehouse } = settingsOf(command);
    const { loadPlan } = await import('../../compiler/project/load.ts');
    const plan = loadPlan(projectDir);
    keepOutOfGit({ projectDir, warehouse });
    const { ingest } = await import('../../runtime/ingest/ingest.ts');
    const { countsText, ingestTotalsText, reasonLines, rejectsHint } = await import('../tally-text.ts');
    const bar = process.stderr.isTTY ? (await import('../progress-bar.ts')).progressBar() : undefined;

    const notify = (text: string, status: number = EXIT.fine): void => {
      bar?.hide();
      console.error(text);
      process.exitCode = Math.max(Number(process.exitCode ?? 0), status);
    };
    const onFile = (result: FileResult): void => {
      const { status, tallies } = result;
      const lines = [...tallies].flatMap(([table, tally]) => {
        const reasons = reasonLines(tally, ({ offset }) => `record ${offset + 1}`);
        return status === 'refused'
          ? reasons
          : [countsText(table, tally), ...reasons, ...rejectsHint(table, tally)];
      });
      if (status === 'refused' && [...tallies.values()].some(({ examples }) => examples.unknown_type))
        lines.push(NO_TYPE);
      if (status === 'refused' && [...tallies.values()].some(({ examples }) => examples.too_old))
        lines.push(TOO_OLD);
      // New records are archived as a matter of course, so only those of an earlier ingest are worth a line.
      const { archived = 0, records, known } = result;
      if (archived > records - known && known > 0)
        lines.push(`${counted(archived, 'record')} added to the archive`);
      if (result.cutShort) {
        lines.push(
          `warning: the last line of ${result.path} breaks off, and was left unread; finish it, or end the line, and ingest the file again`,
        );
      }
      const exit = { stored: EXIT.fine, refused: EXIT.findings, interrupted: EXIT.couldNotRun }[status];
      notify([headline(result), ...lines].join('\n'), exit);
    };
    let unreadable = 0;
    const onUnreadable = (error: UserError): void => {
      unreadable++;
      notify(errorText(error), EXIT.couldNotRun);
    };
    const onCaughtUp = (table: string, tally: Tally): void =>
      notify([countsText(table, tally), ...reasonLines(tally), ...rejectsHint(table, tally)].join('\n'));
    const newFields = new Set<string>();
    const onUndeclared: IngestOptions['onUndeclared'] = (seen) => {
      for (const { type, field } of seen)
        if (field !== undefined && newFields.size < MAX_NEW_FIELDS) newFields.add(`${type}.${field}`);
    };
    const hooks = { signal, notify, onFile, onCaughtUp, onUnreadable, onUndeclared, onProgress: bar?.show };
    const results = await ingest({ plan, warehouse, files, ...flags, ...hooks }).finally(bar?.hide);
    if (newFields.size > 0) notify(undeclaredWarning([...newFields]));
    if (results.length + unreadable >= MANY_FILES) notify(ingestTotalsText(results, unreadable));
  });
}
