// Finds what parsed JSON has at a path.
import { findByName } from '../../model/names.ts';
import type { PartSink } from '../format.ts';
import { MAX_DEPTH, tooDeep } from '../mismatch.ts';
import { requireFewEvents } from '../parts.ts';
import { schemaInside } from './connect.ts';
import { isObject, type JsonObject, type JsonView } from './document.ts';
import { jsonText } from './scalars.ts';

/** A member or an item of another view. It shares that one's parsing. */
class InnerView implements JsonView {
  readonly depth: number;
  readonly connectSchema: unknown;
  readonly #outer: JsonView;
  readonly #key: string | number;

  constructor(outer: JsonView, outerJson: unknown, key: string | number) {
    this.depth = outer.depth + 1;
    if (this.depth > MAX_DEPTH) tooDeep('the JSON');
    this.connectSchema = schemaInside(outer.connectSchema, outerJson, key);
    this.#outer = outer;
    this.#key = key;
  }

  get text(): string {
    return this.read((json) => jsonText(json, '', 0));
  }

  read<T>(reader: (json: unknown) => T): T {
    return this.#outer.read((json) => reader((json as JsonObject)[this.#key]));
  }
}

export const parsedOf = (view: JsonView): unknown => view.read((json) => json);

/** A view of each item, or undefined if the view is of no array. */
export function itemsOf(view: JsonView): JsonView[] | undefined {
  const json = parsedOf(view);
  if (!Array.isArray(json)) return undefined;
  requireFewEvents(json.length);
  return json.map((_, index) => new InnerView(view, json, index));
}

function keyIn(json: JsonObject, name: string): string | undefined {
  // This is where a CloudEvent has its data, if that is not JSON.
  if (name === 'data' && (json.data ?? null) === null && Object.hasOwn(json, 'data_base64'))
    return 'data_base64';
  if (Object.hasOwn(json, name)) return name;
  return findByName(Object.keys(json), name, (key) => key);
}

/** `steps` names of the path have led to the view. */
export function findInJson(view: JsonView, path: readonly string[], steps: number, parts: PartSink): void {
  const json = parsedOf(view);
  if (json === null) return parts.add({ kind: 'none', why: 'null', steps });
  if (typeof json === 'string') return parts.add({ kind: 'string', text: json, steps });
  if (Array.isArray(json)) {
    parts.isList = true;
    for (let i = 0; i < json.length; i++) findInJson(new InnerView(view, json, i), path, steps, parts);
    return;
  }
  if (steps === path.length) return parts.add({ kind: 'json', view, steps });
  const key = isObject(json) ? keyIn(json, path[steps]!) : undefined;
  if (key === undefined) return parts.add({ kind: 'none', why: 'missing', steps });
  findInJson(new InnerView(view, json, key), path, steps + 1, parts);
}
