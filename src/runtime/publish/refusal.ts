// Names the record that a topic has most likely refused, since Kafka refuses a whole batch.
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import type { RecordsRefused } from '../../sources/kafka/producer.ts';
import { OutboxCursor } from '../../tables/outbox/records.ts';

export function explainRefused(error: RecordsRefused, file: Buffer): UserError {
  let suspect: { origin: string; size: number } | undefined;
  for (const record = new OutboxCursor(file); record.next();) {
    const size = record.end - record.start;
    const isWorse = error.refusal === 'size' ? size > (suspect?.size ?? 0) : !suspect && record.keyLength < 0;
    if (isWorse)
      suspect = {
        origin: `${record.stream.name} partition ${record.stream.partition} offset ${record.offset}`,
        size,
      };
  }
  if (!suspect) return error;
  return error.refusal === 'size'
    ? new UserError(
        `${error.message}; the largest record, from ${suspect.origin}, has ${counted(suspect.size, 'byte')}`,
        "raise the topic's max.message.bytes, or erase that message",
      )
    : new UserError(
        `${error.message}; the record from ${suspect.origin} has no key, which a compacted topic needs`,
        'give the topic cleanup.policy=delete, or erase that message',
      );
}
