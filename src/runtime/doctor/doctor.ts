// `eventfold doctor`: tries in order each thing that a run needs. A step whose premise has failed is skipped.
import { InvalidProject, loadPlan } from '../../compiler/project/load.ts';
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import type { Plan } from '../../model/plan.ts';
import { fingerprintsOf } from '../pipeline/secrets.ts';
import { kafkaSteps, registryStep, type ServiceOptions } from './kafka.ts';
import { warehouseSteps } from './warehouse.ts';
import { Examination, type Step } from './examination.ts';

export type DoctorOptions = ServiceOptions & { projectDir: string };

function compiled(projectDir: string): Plan {
  try {
    return loadPlan(projectDir);
  } catch (error) {
    if (error instanceof InvalidProject)
      throw new UserError('the mappings have errors', 'see `eventfold check`');
    throw error;
  }
}

export async function doctor(options: DoctorOptions, onStep: (step: Step) => void): Promise<Step[]> {
  const examination = new Examination(onStep);
  let plan: Plan = { sources: [], tables: [], tests: [] };
  await examination.try('mappings', () => {
    plan = compiled(options.projectDir);
    for (const table of plan.tables) fingerprintsOf(table, plan.sources, undefined);
    return `${counted(plan.sources.length, 'source')} and ${counted(plan.tables.length, 'table')}`;
  });
  await kafkaSteps(examination, plan, options);
  await registryStep(examination, plan, options);
  await warehouseSteps(examination, plan, options.warehouse);
  return examination.steps;
}
