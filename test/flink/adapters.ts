// Runs messages through the Java decoders and adapters, with no Flink.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { SHORT_LIVED } from '../../scripts/java-program.js';
import { describePlan } from '../../src/flink/description.ts';
import { javaClasses } from '../../src/flink/emit/classes.ts';
import { classOf } from '../../src/flink/emit/java.ts';
import type { Plan } from '../../src/model/plan.ts';
import type { SqlType } from '../../src/model/types.ts';
import { FLINK_INPUTS } from '../../src/authoring/compile/flink.ts';
import { writeCompiled } from '../../src/authoring/compile/write-compiled.ts';
import type { TestMessage } from '../support/fused.ts';
import { maven, run, startJava } from './java.ts';

const hexOf = (bytes) => (bytes === null || bytes === undefined ? null : Buffer.from(bytes).toString('hex'));

/** From what Decode.java writes. */
function valueOf(written, type: SqlType) {
  if (written === null) return null;
  if (type.kind === 'list') return written.map((item) => valueOf(item, type.element));
  if (type.kind === 'map')
    return new Map(written.map(([key, item]) => [valueOf(key, type.key), valueOf(item, type.value)]));
  if (type.kind === 'struct')
    return Object.fromEntries(type.fields.map((field, i) => [field.name, valueOf(written[i], field.type)]));
  const prefix = `${classOf(type)} ${type.kind === 'decimal' ? `${type.scale} ` : ''}`;
  if (!written.startsWith(prefix)) throw new Error(`${written} is no ${prefix}`);
  const text = written.slice(prefix.length);
  if (type.kind === 'bytes') return new Uint8Array(Buffer.from(text, 'hex'));
  if (/^(Long|BigDecimal)/.test(prefix)) return BigInt(text);
  return prefix === 'String ' ? text : type.kind === 'boolean' ? text === 'true' : Number(text);
}

/** `decode` takes a plan's first source into its first table. A message with a `type` is JSON of that type. */
export async function startAdapters(dir: string) {
  const paths = writeCompiled({ sources: [], tables: [], tests: [] }, 'flink', dir);
  const jars = (await maven(dir))
    .split(delimiter)
    .filter((jar) => /jackson-|re2j-|slf4j-|[\\/]avro-/.test(jar));
  const classPath = [
    join(dir, 'classes'),
    ...jars.filter((jar) => !/flink|parquet/.test(jar.split(/[\\/]/).at(-1)!)),
  ];
  const support = paths.filter((path) => /[\\/](sql|decode)[\\/]\w+\.java$/.test(path));
  const options = ['-encoding', 'UTF-8', '-cp', classPath.join(delimiter), '-d', classPath[0]!];
  await run('javac', [...SHORT_LIVED.map((flag) => `-J${flag}`), ...options, ...support]);
  const java = startJava('Decode.java', classPath.join(delimiter));

  async function decode(plan: Plan, messages: (TestMessage & { type?: string })[], registry: string) {
    const classes = mkdtempSync(join(dir, 'adapters-'));
    mkdirSync(join(classes, 'src'));
    const sources = [...javaClasses(plan, FLINK_INPUTS)].map(([name, text]) => {
      writeFileSync(join(classes, 'src', `${name}.java`), text);
      return join(classes, 'src', `${name}.java`);
    });
    const sent = messages.map(({ value, key, headers = [], ...rest }) => ({
      ...rest,
      value: hexOf(value),
      key: hexOf(key),
      headers: headers.map((header) => [header.key, hexOf(header.value)]),
    }));
    const reply = await java.ask(
      JSON.stringify({ classes, sources, registry, plan: describePlan(plan, FLINK_INPUTS), messages: sent }),
    );
    const row = { kind: 'struct', fields: plan.tables[0]!.columns } as const;
    return JSON.parse(reply).map(({ rows, ...rest }) => ({
      ...rest,
      ...(rows && {
        rows: rows.map(([_index, columns, _type]) => ({
          ...valueOf(columns, row),
          _index,
          ...(_type && { _type }),
        })),
      }),
    }));
  }
  return { decode, stop: java.stop };
}
