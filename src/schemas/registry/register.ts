// Registers one of eventfold's own schemas.
import { messageOf, UserError } from '../../model/errors.ts';
import type { CompatibilityLevel } from '../../model/plan.ts';
import type { RegistryClient } from './api.ts';
import { RegistryRefusal } from './requests.ts';

export interface Registration {
  subject: string;
  /** A dry run reports `accepted` instead of `registered`. */
  outcome: 'registered' | 'accepted' | 'unchanged' | 'incompatible';
  id?: number | undefined;
  version?: number | undefined;
  /** The subject's new compatibility level, if it changes. */
  level?: CompatibilityLevel | undefined;
  messages: string[];
}

/** The subject is given the level first, so that the registry judges by that. */
export async function registerAtLevel(
  registry: RegistryClient,
  subject: string,
  text: string,
  compatibility: CompatibilityLevel,
  dryRun = false,
): Promise<Registration> {
  const schema = { schema: text };
  const exists = (await registry.versions(subject)) !== undefined;
  const before = await registry.level(subject);
  const level = exists && before === compatibility ? undefined : compatibility;
  const result = { subject, level, messages: [] };
  const found = exists ? await registry.lookUp(subject, schema) : undefined;
  const own = level && !dryRun && !found && (await registry.hasOwnLevel(subject)) ? before : undefined;
  if (level && !dryRun) await registry.setLevel(subject, level);
  if (found) return { ...result, outcome: 'unchanged', id: found.id, version: found.version };

  const restoreLevel = async (why: string): Promise<void> => {
    if (!level || level === own || dryRun) return;
    await registry.setLevel(subject, own).catch((cause: unknown) => {
      const help = 'push again, or set the level back in the registry';
      throw new UserError(`${why}; ${subject} is left at ${level} instead of ${before ?? 'no level'}`, help, {
        cause,
      });
    });
  };
  let id: number | undefined;
  let messages: string[];
  try {
    const verdict = await registry.compatibility(subject, schema);
    messages = verdict?.messages ?? [];
    if (verdict?.isCompatible !== false) {
      if (dryRun) return { ...result, outcome: 'accepted' };
      id = await registry.register(subject, schema);
    }
  } catch (error) {
    messages = [messageOf(error)];
    if (!(error instanceof RegistryRefusal && error.status === 409)) {
      await restoreLevel(messageOf(error));
      throw error;
    }
  }
  if (id !== undefined)
    return {
      ...result,
      outcome: 'registered',
      id,
      version: (await registry.lookUp(subject, schema))?.version,
    };
  await restoreLevel(`the schema is incompatible`);
  return { ...result, level: undefined, outcome: 'incompatible', messages };
}
