import { Option, type Command } from 'commander';
import { UserError } from '../../model/errors.ts';
import type { CompileTarget } from '../../authoring/compile/write-compiled.ts';
import { warn } from '../output.ts';
import { settingsOf } from '../settings.ts';

const EXAMPLES = `
Examples:
  eventfold compile --out src/generated           typed adapter functions for your own code
  eventfold compile --target avro --out schemas   each table as an Avro record
  eventfold compile --target sql --out ddl        each table as CREATE TABLE
  eventfold compile --target views --out queries  a view for each event type, shaped like its own table
  eventfold compile --target flink --out job      a Maven project that builds the Flink job`;

export function register(command: Command): void {
  command
    .description(
      'write the mappings as TypeScript or a Flink job, or the tables as Avro schemas, SQL or views',
    )
    .addOption(
      new Option('--target <target>', 'what to write')
        .choices(['ts', 'avro', 'sql', 'views', 'flink'])
        .default('ts'),
    )
    .requiredOption('--out <dir>', 'the folder to write to')
    .addHelpText('after', EXAMPLES)
    .action(async ({ target, out }: { target: CompileTarget; out: string }) => {
      const { loadPlan } = await import('../../compiler/project/load.ts');
      const { writeCompiled } = await import('../../authoring/compile/write-compiled.ts');

      const load =
        target === 'flink' ? (await import('../../authoring/compile/flink.ts')).loadFlinkPlan : loadPlan;
      const plan = load(settingsOf(command).projectDir);
      if (plan.tables.length === 0)
        throw new UserError('the project has no tables', 'declare one with TABLE');
      const paths = writeCompiled(plan, target, out, warn);
      // The Flink job's list of files fills several screens, and is nearly the same for every project.
      const isBrief = target === 'flink' && process.stdout.isTTY;
      console.log(isBrief ? `Wrote ${paths.length} files in ${out}.` : paths.join('\n'));
      if (target === 'flink')
        console.error(`\`mvn package\` in ${out} builds target/eventfold-job.jar, with JDK 17 or later.`);
    });
}
