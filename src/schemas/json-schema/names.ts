// What an object schema is called.
import { posix } from 'node:path';
import { memberOf, stringOf } from '../json-tree.ts';
import type { Located } from './documents.ts';

const VERSION = /^v(?:ersion)?[-_.]?\d[\d._-]*$|^\d[\d._-]*$/i;
const QUALIFIED = /^(?:[a-z_]\w*\.)+([A-Z]\w*)$/;

/** Its title, else its key among the definitions, else its file's name. Undefined for one written in place. */
export function nameOf({ node, document }: Located): string | undefined {
  const title = stringOf(memberOf(node, 'title'))?.trim();
  if (title) return title;
  if (node === document.root) return nameOfFile(document.path);
  const keyOf = (value: typeof node | undefined): unknown =>
    value?.parent?.type === 'property' && value.parent.children![0]!.value;
  const isDefinition = ['$defs', 'definitions', 'schemas'].includes(keyOf(node.parent?.parent) as string);
  return isDefinition ? (keyOf(node) as string) || undefined : undefined;
}

function nameOfFile(path: string): string {
  const stem = posix.basename(path).replace(/(?<=.)(\.v\d+)?(\.schema)?\.json$/i, '');
  const folder = posix.basename(posix.dirname(path));
  return VERSION.test(stem) && !/^\.*$/.test(folder) ? folder : stem;
}

/** `com.example.Order` has a namespace, and `order.created` has none. */
export function shortNameOf(fullName: string): string {
  return QUALIFIED.exec(fullName)?.[1] ?? fullName;
}
