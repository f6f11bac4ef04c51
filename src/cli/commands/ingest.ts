import type { Command } from 'commander';
import { counted } from '../../model/counted.ts';
import type { FileResult } from '../../runtime/ingest.ts';
import { EXIT, setting, settingsOf } from '../settings.ts';
import { stopSignal } from '../stop-signal.ts';

const EXAMPLE = `
Records that were ingested before add nothing, so a file that has grown adds only its new ones.

Example:
  eventfold ingest events.jsonl`;

function headline({ path, status, records, known }: FileResult): string {
  if (status === 'refused')
    return `error: every event in ${path} would be rejected, so nothing of it was stored`;
  if (status === 'interrupted') return `${path}: stopped early; ingest it again to go on from here`;
  const ofThem = known === records ? 'all' : known.toLocaleString('en-US');
  return `${path}: ${counted(records, 'record')}${known > 0 ? `, ${ofThem} ingested before` : ''}`;
}

export function register(program: Command): void {
  const command = program
    .command('ingest')
    .description('load JSON Lines files into the tables, through the mappings')
    .argument('<file...>', 'files with one event on each line, plain or gzipped')
    .addOption(setting('--source <name>', 'the source whose events they hold, if there are several'))
    .addOption(setting('--type <name>', 'the event type of every record'))
    .option('--as-new', 'store all of a file that begins like an ingested one and then differs')
    .addHelpText('after', EXAMPLE);
  command.action(async (files: string[], flags: { source?: string; type?: string; asNew?: boolean }) => {
    const signal = stopSignal();
    const { projectDir, warehouse } = settingsOf(command);
    const { loadPlan } = await import('../../project/load.ts');
    const plan = loadPlan(projectDir);
    const { ingest } = await import('../../runtime/ingest.ts');
    const { countsText, reasonLines, rejectsHint } = await import('../tally-text.ts');

    const onFile = (result: FileResult): void => {
      const lines = [...result.tallies].flatMap(([table, tally]) => {
        const reasons = reasonLines(tally, ({ offset }) => `record ${offset + 1}`);
        return result.status === 'refused'
          ? reasons
          : [countsText(table, tally), ...reasons, ...rejectsHint(table, tally)];
      });
      if (result.cutShort) {
        lines.push(
          `warning: the last line of ${result.path} breaks off, and was left unread; finish it, or end the line, and ingest the file again`,
        );
      }
      console.error([headline(result), ...lines].join('\n'));
      if (result.status !== 'stored')
        process.exitCode = result.status === 'refused' ? EXIT.findings : EXIT.couldNotRun;
    };
    await ingest({ plan, warehouse, files, ...flags, signal, onFile });
  });
}
