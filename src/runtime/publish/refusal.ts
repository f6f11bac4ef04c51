// Names the record that a topic has most likely refused, since Kafka refuses a whole batch.
import { counted } from '../../base/wording.ts';
import { UserError } from '../../model/errors.ts';
import type { RecordsRefused } from '../../sources/kafka/producer.ts';
import { OutboxCursor } from '../../tables/outbox/records.ts';

/** No try will succeed until someone changes the topic or erases a message. */
export class RefusedFile extends UserError {}

export function explainRefused(error: RecordsRefused, file: Buffer): RefusedFile {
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
  if (!suspect) return new RefusedFile(error.message);
  return error.refusal === 'size'
    ? new RefusedFile(
        `${error.message}; the largest record, from ${suspect.origin}, has ${counted(suspect.size, 'byte')}`,
        "raise the topic's max.message.bytes, or erase that message",
      )
    : new RefusedFile(
        `${error.message}; the record from ${suspect.origin} has no key, which a compacted topic needs`,
        'give the topic cleanup.policy=delete, or erase that message',
      );
}
