// CloudEvents' binary mode, in which the value is the event's `data`, and its other attributes are `ce_` headers.
import { bufferOf } from '../../base/buffer.ts';
import type { MessageCursor } from '../../model/message.ts';
import { headerFinder } from '../framing.ts';
import type { JsonView } from '../json/document.ts';
import { textAt } from '../wire-values.ts';

export const CLOUD_EVENT_DATA = 'data';
const PREFIX = 'ce_';
const CONTENT_TYPE = 'content-type';

const typeHeader = headerFinder(`${PREFIX}type`);
const contentType = headerFinder(CONTENT_TYPE);

/** The attribute that a header holds. Undefined for any other header. */
export function attributeIn(header: string): string | undefined {
  if (header === CONTENT_TYPE) return 'datacontenttype';
  return header.startsWith(PREFIX) ? header.slice(PREFIX.length) : undefined;
}

/** The attributes as the structured mode would have them. Undefined for a message that is not in the binary mode. */
export function attributesOf(cursor: MessageCursor): JsonView | undefined {
  if (!typeHeader(cursor)) return undefined;
  const content = contentType(cursor);
  if (content && /^application\/cloudevents/i.test(bufferOf(content).toString())) return undefined;
  const entries = cursor.headers().flatMap(({ key, value }) => {
    const name = attributeIn(key);
    return name && value ? [[name, textAt(bufferOf(value), 0, value.length, key)] as const] : [];
  });
  const json = Object.fromEntries(entries);
  return {
    depth: 0,
    read: (reader) => reader(json),
    get text() {
      return JSON.stringify(json);
    },
  };
}
