// Follows `$ref` within a file and between files, by `$id`, path or name. Nothing is ever fetched.
import { posix } from 'node:path';
import { addTo } from '../../base/collections.ts';
import { inNaturalOrder } from '../../base/natural-order.ts';
import type { UserError } from '../../model/errors.ts';
import { memberOf, parseJsonTree, stringOf, type JsonNode } from '../json-tree.ts';
import { openFile, type SchemaFolder, type OpenedFile } from '../language.ts';
import { SchemaError } from '../schema-error.ts';
import { isYaml, parseYamlTree } from '../yaml-tree.ts';

export interface SchemaDocument extends Omit<OpenedFile<JsonNode>, 'declared'> {
  /** Undefined when the file could not be read or parsed. */
  root: JsonNode | undefined;
  /** The files among which its references are resolved. */
  among: SchemaDocuments;
}

/** A schema's JSON node, and the file that it is in. */
export interface SchemaNode {
  node: JsonNode;
  document: SchemaDocument;
}

/** An error and the file that has it, which may be another than the file being read. */
export class DocumentError extends Error {
  readonly document: SchemaDocument;
  readonly error: UserError;

  constructor(document: SchemaDocument, error: UserError) {
    super(error.message);
    this.document = document;
    this.error = error;
  }
}

export function errorAt({ node, document }: SchemaNode, message: string, help?: string): DocumentError {
  return new DocumentError(document, new SchemaError(message, help, node));
}

export const JSON_SCHEMA_EXTENSIONS = ['.json', '.yaml', '.yml'];
const NO_BASE = 'file:///';
const DATA_KEYWORDS = new Set(['const', 'default', 'enum', 'examples']);

function absolute(reference: string, base: string): string | undefined {
  return URL.canParse(reference, base) ? new URL(reference, base).href.replace(/#$/, '') : undefined;
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const stemOf = (path: string): string => posix.basename(path).replace(/(\.schema)?\.(?:json|ya?ml)$/i, '');

/** The JSON Schema files that have been opened, indexed for resolving references. */
export class SchemaDocuments {
  readonly #folder: SchemaFolder;
  readonly #byPath = new Map<string, SchemaDocument>();
  /** Schemas by `$id`, and by `$id#anchor`. Several versions of a file may share one key. */
  readonly #byUri = new Map<string, SchemaNode[]>();
  readonly #byName = new Map<string, SchemaNode[]>();
  /** The schema resources, each with its base URI. A reference that starts with `#` is relative to the nearest. */
  readonly #scopes = new Map<JsonNode, { resource: JsonNode; base: string }>();
  readonly #targets = new Map<JsonNode, SchemaNode>();
  #hasOpenedAll = false;

  constructor(folder: SchemaFolder) {
    this.#folder = folder;
  }

  open(path: string): SchemaDocument {
    const known = this.#byPath.get(path);
    if (known) return known;
    const { text, declared, error } = openFile(
      path,
      this.#folder,
      isYaml(path) ? parseYamlTree : parseJsonTree,
    );
    const document: SchemaDocument = { path, text, root: declared, error, among: this };
    this.#byPath.set(path, document);
    if (document.root === undefined) return document;
    const root = { node: document.root, document };
    const names = [stemOf(path), stringOf(memberOf(root.node, 'title')) ?? stemOf(path)];
    for (const name of new Set(names)) addTo(this.#byName, name, root);
    const uri = NO_BASE + path.split('/').map(encodeURIComponent).join('/');
    this.#index(root, root.node, absolute(uri, NO_BASE)!);
    return document;
  }

  /** Resolves the `$ref` of `from`. */
  follow(from: SchemaNode): SchemaNode {
    const known = this.#targets.get(from.node);
    if (known) return known;
    const at = { ...from, node: memberOf(from.node, '$ref')! };
    const reference = stringOf(at.node);
    if (reference === undefined) throw errorAt(at, '$ref must be a string');
    const [file = '', fragment = ''] = reference.split('#');
    const scope = this.#scopeOf(from);
    const resource = file === '' ? { ...from, node: scope.resource } : this.#resource(file, scope.base, from);
    if (!resource) {
      const help = 'put the schema that it names in or below the folder of SCHEMAS; nothing is downloaded';
      throw errorAt(at, `no file has the $id, path or name ${file}`, help);
    }
    const target = this.#within(resource, decoded(fragment));
    if (!target) throw errorAt(at, `${resource.document.path} has nothing at #${fragment}`);
    this.#targets.set(from.node, target);
    return target;
  }

  #scopeOf({ node, document }: SchemaNode): { resource: JsonNode; base: string } {
    let inner: JsonNode | undefined = node;
    while (inner && !this.#scopes.has(inner)) inner = inner.parent;
    return inner ? this.#scopes.get(inner)! : { resource: document.root!, base: NO_BASE };
  }

  #index({ node, document }: SchemaNode, resource: JsonNode, base: string): void {
    const isRoot = node === document.root;
    const id = stringOf(memberOf(node, '$id') ?? (isRoot ? memberOf(node, 'id') : undefined));
    if (isRoot || (id !== undefined && !id.startsWith('#'))) {
      resource = node;
      base = absolute(id ?? '', base) ?? base;
      addTo(this.#byUri, base, { node, document });
      this.#scopes.set(node, { resource, base });
    }
    const anchor = id?.startsWith('#') ? id.slice(1) : stringOf(memberOf(node, '$anchor'));
    if (anchor) addTo(this.#byUri, `${base}#${anchor}`, { node, document });
    const inProperties = node.parent?.children?.[0]?.value === 'properties';
    for (const child of node.children ?? []) {
      const [key, value = child] = child.type === 'property' ? child.children! : [];
      const isData = !inProperties && DATA_KEYWORDS.has(key?.value as string);
      if (value.children && !isData) this.#index({ node: value, document }, resource, base);
    }
  }

  /**
   * Finds the resource that `file` names. The folder's other files are read only when it is missing, and their errors
   * count only if they are used.
   */
  #resource(file: string, base: string, from: SchemaNode): SchemaNode | undefined {
    const here = posix.dirname(from.document.path);
    const nearest = (candidates: SchemaNode[] = []): SchemaNode | undefined =>
      candidates.find(({ document }) => document === from.document) ??
      candidates.findLast(({ document }) => posix.dirname(document.path) === here) ??
      candidates.at(-1);
    const exactly = (): SchemaNode | undefined => {
      const path = posix.join(here, decoded(file));
      const document = [path, ...JSON_SCHEMA_EXTENSIONS.map((extension) => path + extension), file]
        .map((each) => this.#byPath.get(each))
        .find(Boolean);
      if (document?.error) throw new DocumentError(document, document.error);
      return document ? { node: document.root!, document } : nearest(this.#byUri.get(absolute(file, base)!));
    };
    const found = exactly();
    if (found) return found;
    const unopened = this.#hasOpenedAll
      ? []
      : JSON_SCHEMA_EXTENSIONS.flatMap((each) => this.#folder.list(each));
    for (const path of inNaturalOrder(unopened)) this.open(path);
    this.#hasOpenedAll = true;
    const name = stemOf(decoded(file));
    const named = this.#byName.get(name)?.filter(({ document }) => document !== from.document);
    const other = exactly() ?? nearest(named);
    const broken = [...this.#byPath.values()].find(({ path, error }) => error && stemOf(path) === name);
    if (!other && broken) throw new DocumentError(broken, broken.error!);
    return other;
  }

  /** Resolves a fragment, which is an anchor or a JSON Pointer, inside a resource. */
  #within(resource: SchemaNode, fragment: string): SchemaNode | undefined {
    if (fragment !== '' && !fragment.startsWith('/')) {
      const anchored = this.#byUri.get(`${this.#scopeOf(resource).base}#${fragment}`);
      return anchored?.find(({ document }) => document === resource.document);
    }
    let node: JsonNode | undefined = resource.node;
    for (const step of fragment.split('/').slice(1)) {
      const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
      if (key === '' && fragment === '/') break;
      node = node?.type === 'array' ? node.children![Number(key)] : node && memberOf(node, key);
    }
    return node && { ...resource, node };
  }
}
