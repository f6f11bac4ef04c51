import type { JsonShape } from '../../model/json-shape.ts';
import type { SchemaDocuments } from './documents.ts';
import { keywordOf, viewOf, type View } from './view.ts';

/** Branches differ near their top. Stopping here also ends a recursive schema. */
const MAX_SHAPE_DEPTH = 6;
const MAX_SHAPE_MEMBERS = 10_000;

export function shapeOf(root: View, documents: SchemaDocuments): JsonShape {
  const queue: { view: View; shape: JsonShape; depth: number }[] = [];
  const visit = (view: View, depth: number): JsonShape => {
    const { values, types, required } = view;
    const shape = { ...(values && { values }), ...(types && { types }), required: [...required] };
    queue.push({ view, shape: { ...shape, members: [], closed: false }, depth });
    return queue.at(-1)!.shape;
  };
  const top = visit(root, 0);
  for (const { view, shape, depth } of queue) {
    if (depth >= MAX_SHAPE_DEPTH || queue.length > MAX_SHAPE_MEMBERS) break;
    for (const [name, schemas] of view.properties) {
      shape.members.push([name, visit(viewOf(schemas, documents), depth + 1)]);
    }
    shape.closed =
      keywordOf(view, 'additionalProperties').some(({ node }) => node.value === false) &&
      keywordOf(view, 'patternProperties').length === 0;
  }
  return top;
}

/** The strings that a shape allows at a path, where it lists them. */
export function constantsAt(shape: JsonShape, [name, ...rest]: string[]): string[] {
  if (name === undefined) return (shape.values ?? []).filter((value) => value !== null).map(String);
  const member =
    shape.members.find(([key]) => key === name) ??
    shape.members.find(([key]) => key.toLowerCase() === name.toLowerCase());
  return member ? constantsAt(member[1], rest) : [];
}
