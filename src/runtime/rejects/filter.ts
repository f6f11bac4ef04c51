// Which rejects `rejects` and `replay` take.
import { UserError } from '../../model/errors.ts';
import { findByName } from '../../model/names.ts';
import { REJECT_REASONS, type RejectReason } from '../../model/rejects.ts';

/** Letter case does not matter in either. */
export interface RejectFilter {
  reason?: string | undefined;
  /** The event type, as the column `_type` has it. */
  type?: string | undefined;
}

export function rejectMatcher(
  filter: RejectFilter,
): (reject: { reason: RejectReason; _type: string | null }) => boolean {
  const reason =
    filter.reason === undefined ? undefined : findByName([...REJECT_REASONS], filter.reason, String);
  if (filter.reason !== undefined && !reason)
    throw new UserError(`there is no reason ${filter.reason}`, `choose one of ${REJECT_REASONS.join(', ')}`);
  const type = filter.type?.toLowerCase();
  return (reject) =>
    (reason === undefined || reject.reason === reason) &&
    (type === undefined || reject._type?.toLowerCase() === type);
}
