// The JSON Schema reader: describes the objects of schema files, in JSON or YAML, for the compiler.
import { posix } from 'node:path';
import { type JsonNode, memberOf, stringOf } from '../json-tree.ts';
import type {
  SchemaFailure,
  SchemaFile,
  SchemaFolder,
  SchemaLanguage,
  SchemaSet,
  RecordSchema,
} from '../language.ts';
import {
  DocumentError,
  errorAt,
  SchemaDocuments,
  type SchemaDocument,
  type SchemaNode,
  JSON_SCHEMA_EXTENSIONS,
} from './documents.ts';
import { TypeExpander } from './to-sql.ts';
import { shapeOf, viewOf, type SchemaView } from './view.ts';

export const JSON_SCHEMA: SchemaLanguage = {
  name: 'JSON Schema',
  extension: '.json',
  otherExtensions: JSON_SCHEMA_EXTENSIONS.slice(1),
  schemaType: 'JSON',
  isJsonText: true,
  refersBy: 'path',
  read: readJsonSchemaFiles,
};

function readJsonSchemaFiles(paths: string[], folder: SchemaFolder): SchemaSet {
  const documents = new SchemaDocuments(folder);
  const describer = new RecordDescriber();
  const described = new Map<SchemaDocument, SchemaFile>();
  const failures = new Map<string, SchemaFailure>();
  const failedTexts: string[] = [];
  for (const document of paths.map((path) => documents.open(path))) {
    try {
      if (document.error) throw new DocumentError(document, document.error);
      const root = { node: document.root!, document };
      if (root.node.type === 'array') {
        const help = 'if this file is no schema, leave it out';
        throw errorAt(root, 'a JSON Schema is an object, not a list', help);
      }
      described.set(document, describer.file(root));
    } catch (failure) {
      if (!(failure instanceof DocumentError)) throw failure;
      const { path, text } = failure.document;
      if (!failures.has(path)) failures.set(path, { path, text, error: failure.error });
      failedTexts.push(document.path, document.text ?? '');
    }
  }
  return {
    files: [...described].map(([{ root }, file]) =>
      describer.extended.has(root!) ? { ...file, record: undefined } : file,
    ),
    failures: [...failures.values()],
    mayLack: (name) => failedTexts.some((text) => text.includes(name)),
  };
}

interface Branch {
  /** The schemas that hold for all the branches, followed by this branch's own. */
  schemas: SchemaNode[];
  /** Where the branch is defined, once references are followed. */
  definition: SchemaNode;
  view: SchemaView;
}

const isObject = ({ types }: SchemaView): boolean =>
  types?.filter((type) => type !== 'null').join() === 'object';
const isNull = ({ types }: SchemaView): boolean => types?.join() === 'null';

class RecordDescriber {
  /** Schemas to which a `oneOf` or `anyOf` adds properties. Only their extended branches count as records. */
  readonly extended = new Set<JsonNode>();
  readonly #described = new Map<JsonNode, RecordSchema>();

  file(root: SchemaNode): SchemaFile {
    const { path } = root.document;
    const view = viewOf([root]);
    const name = nameOf(root)!;
    const choices = this.#records(this.#branchesOf(view), name);
    for (const choice of choices) choice.json!.chosenAt.push([]);
    if (choices.length > 0) return { path, type: { kind: 'json' }, record: undefined, choices };
    const { type } = new TypeExpander().typeOf([root]);
    if (!isObject(view)) return { path, type, record: undefined, choices };

    const record = this.#record({ schemas: [root], definition: root, view }, name);
    this.#addChoices(record, view);
    return { path, type, record, choices };
  }

  #addChoices(record: RecordSchema, { properties }: SchemaView): void {
    for (const [field, schemas] of properties) {
      const branches = this.#branchesOf(viewOf(schemas));
      if (branches.length === 0) continue;
      const choices = this.#records(branches, field);
      record.choices.set(field, choices);
      record.isWrapper = record.fields.length === 1 && choices.length > 1;
      if (record.isWrapper) for (const choice of choices) choice.json!.chosenAt.push([field]);
    }
  }

  /** The objects that a schema chooses between. A `oneOf` that only constrains an object's own properties has none. */
  #branchesOf(choice: SchemaView): Branch[] {
    const branches: Branch[] = [];
    const seen = new Set<JsonNode>();
    const pending = [{ view: choice, shared: [] as SchemaNode[] }];
    for (const { view: outer, shared: above } of pending) {
      const shared = outer.properties.size > 0 ? [...above, outer.parts[0]!] : above;
      for (const schema of outer.alternatives[0] ?? []) {
        const own = viewOf([schema]);
        const definition = this.#definitionOf(schema, own);
        if (seen.has(definition.node) || isNull(own)) continue;
        seen.add(definition.node);
        if (own.alternatives.length > 0 && own.properties.size === 0) {
          pending.push({ view: own, shared });
          continue;
        }
        const schemas = [...shared, schema];
        const view = shared.length > 0 ? viewOf(schemas) : own;
        if (!isObject(view) || (shared.length > 0 && !(nameOf(definition) ?? this.#constantsOf(own)[0])))
          return [];
        branches.push({ schemas, definition, view: { ...view, alternatives: own.alternatives } });
      }
    }
    return branches;
  }

  /** A schema that only refers to another is defined there. One that adds to it is its own definition. */
  #definitionOf(schema: SchemaNode, { parts }: SchemaView): SchemaNode {
    const adds = ({ node }: SchemaNode): boolean =>
      node.children!.some(({ children }) =>
        /^(properties|allOf|oneOf|anyOf)$/.test(children![0]!.value as string),
      );
    const definition = parts.find(adds) ?? parts.at(-1) ?? schema;
    return nameOf(definition) === undefined ? (parts.find((part) => nameOf(part)) ?? definition) : definition;
  }

  #constantsOf({ properties }: SchemaView): string[] {
    return [...properties.values()].flatMap((schemas) => {
      const [value, ...others] = viewOf(schemas).values ?? [];
      return typeof value === 'string' && value !== '' && others.length === 0 ? [value] : [];
    });
  }

  /** A branch with no name is named after the constant that sets it apart, or else after its position. */
  #records(branches: Branch[], owner: string): RecordSchema[] {
    const constants = branches.map(({ view }) => this.#constantsOf(view));
    const counts = new Map<string, number>();
    for (const value of constants.flat()) counts.set(value, (counts.get(value) ?? 0) + 1);
    return branches.map((branch, i) => {
      const name = nameOf(branch.definition) ?? constants[i]!.find((value) => counts.get(value) === 1);
      return this.#record(branch, name ?? `${owner}_${i + 1}`);
    });
  }

  #record({ schemas, definition, view }: Branch, fullName: string): RecordSchema {
    const isAlone = schemas.length === 1;
    const known = isAlone ? this.#described.get(definition.node) : undefined;
    if (known) return known;
    const expander = new TypeExpander();
    const fields = expander.fieldsOf(view);
    const others = [...expander.reached.values()].filter(({ node }) => node !== definition.node);
    const record: RecordSchema = {
      name: QUALIFIED.exec(fullName)?.[1] ?? fullName,
      fullName,
      aliases: [],
      path: definition.document.path,
      text: definition.document.text!,
      range: { offset: definition.node.offset, length: 1 },
      fields,
      choices: new Map(),
      isWrapper: false,
      uses: new Set(others.flatMap((each) => (each.node === each.document.root ? nameOf(each)! : []))),
      json: { shape: shapeOf(view), chosenAt: [] },
    };
    if (isAlone) this.#described.set(definition.node, record);
    else this.extended.add(definition.node);
    return record;
  }
}

const VERSION = /^v(?:ersion)?[-_.]?\d[\d._-]*$|^\d[\d._-]*$/i;
/** `com.example.Order` has a namespace, and `order.created` has none. */
const QUALIFIED = /^(?:[a-z_]\w*\.)+([A-Z]\w*)$/;

/** A schema's name is its title, else its key among the definitions, else its file's name. An inline one has none. */
function nameOf({ node, document }: SchemaNode): string | undefined {
  const title = stringOf(memberOf(node, 'title'))?.trim();
  if (title) return title;
  if (node === document.root) return nameOfFile(document.path);
  const keyOf = (value: typeof node | undefined): unknown =>
    value?.parent?.type === 'property' && value.parent.children![0]!.value;
  const isDefinition = ['$defs', 'definitions', 'schemas'].includes(keyOf(node.parent?.parent) as string);
  return isDefinition ? (keyOf(node) as string) || undefined : undefined;
}

function nameOfFile(path: string): string {
  const stem = posix.basename(path).replace(/(?<=.)(\.v\d+)?(\.schema)?\.(?:json|ya?ml)$/i, '');
  const folder = posix.basename(posix.dirname(path));
  return VERSION.test(stem) && !/^\.*$/.test(folder) ? folder : stem;
}
