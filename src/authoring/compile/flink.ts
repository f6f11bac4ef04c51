// Joins the compiler and the schema readers to the Flink generator, which imports neither.
import { conversionOf, UNCHANGED } from '../../compiler/functions/casts.ts';
import { definitionOf } from '../../compiler/functions/catalogue.ts';
import { pickSignature } from '../../compiler/functions/signatures.ts';
import { InvalidProject, loadProject } from '../../compiler/project/load.ts';
import { kafkaPart, unsupportedOnFlink } from '../../flink/supported.ts';
import { UserError } from '../../model/errors.ts';
import type { FlinkInputs } from '../../model/java.ts';
import type { Plan } from '../../model/plan.ts';
import { versionsByFingerprint } from '../../schemas/avro/fingerprints.ts';
import { wholeAvro } from '../../schemas/avro/versions.ts';
import { languageOf } from '../../schemas/languages.ts';
import { builtInTexts } from '../../schemas/protobuf/built-in.ts';

export const FLINK_INPUTS: FlinkInputs = {
  functionOf({ name, args }) {
    const definition = definitionOf(name);
    const takesNull = pickSignature(definition, args)!.takesNull ?? false;
    return { code: definition.java, takesNull, refusal: definition.refuseOnFlink?.(args) };
  },
  castOf(from, to, assigned) {
    const conversion = conversionOf(from, to, assigned);
    if (conversion === UNCHANGED) return 'unchanged';
    return conversion?.fails ? 'fails' : 'converts';
  },
  standaloneSchemas(bare) {
    const versionsOf = languageOf(bare.paths[0]!)!.standalone!(bare);
    const roots = bare.roots.map((root) => ({ type: root.type, versions: versionsOf(root) }));
    return { roots, key: bare.key && { versions: versionsOf(bare.key) } };
  },
  fingerprints(avro) {
    const entries = [...versionsByFingerprint(avro)].map(([fingerprint, all]): [string, object] => {
      return [
        fingerprint,
        { versions: all.map(({ label, writer }) => ({ label, avro: wholeAvro(writer) })) },
      ];
    });
    return Object.fromEntries(entries);
  },
  builtInProtos: builtInTexts,
};

/** The part of the project in `dir` that Flink is to run. Throws if Flink would give other rows for any of it. */
export function loadFlinkPlan(dir: string): Plan {
  const { plan, texts } = loadProject(dir);
  const part = kafkaPart(plan);
  if (part.tables.length === 0)
    throw new UserError('no table reads a topic, and Flink reads only Kafka', "give a SOURCE a TOPIC 'name'");
  const refused = unsupportedOnFlink(part, FLINK_INPUTS);
  if (refused.length > 0) throw new InvalidProject(refused, texts);
  return part;
}
