// What a rebuild must be told to go ahead with.
import { counted, grouped } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import { type Findings, lossesOf, lostCount } from './findings.ts';
import type { RebuildTarget } from './target.ts';
import { fewerRowsText, outcomeLine, unreachedLines } from './text.ts';

export interface Consent {
  /** Goes ahead although messages lose their rows, or the table has moved on from these mappings. */
  yes?: boolean | undefined;
  /** With `yes`: makes a new schema although some rows cannot be made again. */
  acceptGaps?: boolean | undefined;
}

/** Undefined if the rebuild may go ahead. */
export function refusalOf(
  target: RebuildTarget,
  findings: Findings,
  { yes, acceptGaps }: Consent,
): UserError | undefined {
  const { name } = target.table;
  const { stranded, foreignRows, leftAlone, messages } = findings;
  if (stranded + foreignRows > 0 && !(acceptGaps && yes)) {
    const lines = [
      ...unreachedLines(findings.unreached),
      ...(leftAlone > 0
        ? [`another tool has removed rows of ${counted(leftAlone, 'message')}, which must not come back`]
        : []),
      ...(foreignRows > 0 ? [`${counted(foreignRows, 'row')} that another tool has added`] : []),
    ];
    const what = stranded > 0 ? `the rows of ${counted(stranded, 'message')}` : counted(foreignRows, 'row');
    return new UserError(
      [
        `the new schema of table ${name} needs all its rows made again, and ${what} cannot be:`,
        ...lines,
      ].join('\n  '),
      'add --accept-gaps --yes to go on without those rows, and count their messages as expired',
    );
  }
  if (yes) return undefined;
  const lost = lostCount(findings);
  const reasons = [];
  if (target.hasMovedOn && (messages > 0 || target.newSchema))
    reasons.push(
      `table ${name} has moved on from these mappings, and this would take ${counted(messages, 'message')} back to them`,
    );
  if (lost > 0) {
    const lines = lossesOf(findings).map(outcomeLine);
    const whose = lost === 1 ? 'its' : 'their';
    reasons.push(
      [
        `${grouped(lost)} of ${counted(messages, 'message')} would lose ${whose} rows in table ${name}:`,
        ...lines,
      ].join('\n  '),
    );
  }
  if (findings.fewerRows > 0) reasons.push(`table ${name} would have ${fewerRowsText(findings.fewerRows)}`);
  if (reasons.length === 0) return undefined;
  const check = target.hasMovedOn
    ? 'check that this project is up to date'
    : 'see what changes with --dry-run';
  return new UserError(reasons.join('\n'), `${check}, or add --yes to go ahead`);
}
