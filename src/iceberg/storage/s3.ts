// Storage on S3. The object `s3://bucket/key` has the path `<cache>/bucket/key`, but only data files are copied there.
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join, relative, sep } from 'node:path';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ListObjectsV2CommandOutput } from '@aws-sdk/client-s3';
import { getOrCompute } from '../../base/collections.ts';
import { UserError } from '../../model/errors.ts';
import type { ByteRange } from '../../parquet/selection.ts';
import { cacheFailure, FileCache, PARTS_SUFFIX } from './cache.ts';
import { temporaryBeside } from './local.ts';
import { inParallel } from './parallel.ts';
import { copySelections } from './partial-copies.ts';
import { S3Connection, statusOf, AccessDenied, type Grantor } from './s3-client.ts';
import type { S3Properties } from './s3-settings.ts';
import {
  type CacheCheck,
  MissingObject,
  type Overflow,
  type SelectedFile,
  type Storage,
  type StoredFile,
} from './storage.ts';

const S3_URI = /^s3[an]?:\/\/([\w][\w.-]*)(?:\/(.*))?$/is;

const missing = (uri: string): MissingObject =>
  new MissingObject(`${uri} is missing`, 'try again; if it stays so, restore the table from a copy');

export class S3Storage implements Storage {
  readonly #cache = new FileCache();
  readonly #ordinary = new S3Connection();
  /** The connections that use a catalog's credentials, by the table's folder. */
  readonly #granted = new Map<string, S3Connection>();
  /** The tables' connections that may not list, or may not delete. */
  readonly #managed = new WeakSet<S3Connection>();
  #obeysIfNoneMatch = false;

  get localRoot(): string {
    return this.#cache.root;
  }

  /** The local path of an S3 address. Undefined for another kind of address, or a key that cannot be a path. */
  pathOf(uri: string): string | undefined {
    const [, bucket, key = ''] = S3_URI.exec(uri) ?? [];
    const names = key.replace(/\/+$/, '').split('/');
    if (bucket === undefined || (key !== '' && names.some((name) => /^\.{0,2}$/.test(name))))
      return undefined;
    return join(this.localRoot, bucket, ...names);
  }

  uriOf(path: string): string {
    return `s3://${relative(this.localRoot, path).replaceAll(sep, '/')}`;
  }

  /** Uses a catalog's settings for the files below this folder. */
  grant(folder: string, properties: S3Properties, grantor: Grantor): void {
    getOrCompute(this.#granted, folder, () => new S3Connection(grantor)).configure(properties);
  }

  read(path: string): Promise<Buffer | undefined> {
    return this.#get(path, buffer);
  }

  async list(folder: string, prefix = ''): Promise<string[]> {
    const { start, pages } = await this.#pages(folder, prefix, '/');
    const keys = pages.flatMap((page) => [
      ...(page.Contents ?? []).map(({ Key }) => Key!),
      ...(page.CommonPrefixes ?? []).map(({ Prefix }) => Prefix!.slice(0, -1)),
    ]);
    return [...new Set(keys.map((key) => key.slice(start.length)))].filter(Boolean);
  }

  async listTagged(folder: string, prefix: string): Promise<Map<string, string | undefined>> {
    const { start, pages } = await this.#pages(folder, prefix, '/');
    const objects = pages.flatMap((page) => page.Contents ?? []);
    return new Map(objects.map(({ Key, ETag }) => [Key!.slice(start.length), ETag]));
  }

  async walk(folder: string): Promise<StoredFile[]> {
    const { start, pages } = await this.#pages(folder, '', undefined);
    return pages
      .flatMap((page) => page.Contents ?? [])
      .filter(({ Key }) => !/(^|\/)\.{0,2}(\/|$)/.test(Key!.slice(start.length)))
      .map(({ Key, Size, LastModified }) => ({
        path: join(folder, Key!.slice(start.length)),
        sizeBytes: Size!,
        // S3 gives whole seconds, and a file must never look older than it is.
        modifiedMs: LastModified!.getTime() + 999,
      }));
  }

  async write(path: string, Body: Uint8Array): Promise<void> {
    const { connection, uri, object } = this.#locate(path);
    await connection.retrying(uri, (client, sdk) =>
      client.send(new sdk.PutObjectCommand({ ...object, Body })),
    );
  }

  async writeIfAbsent(path: string, bytes: Uint8Array): Promise<boolean> {
    await this.#requireCondition(path);
    return this.#putIfAbsent(path, bytes);
  }

  replace(path: string, bytes: Uint8Array): Promise<void> {
    return this.write(path, bytes);
  }

  async remove(path: string): Promise<void> {
    const { connection, uri, object } = this.#locate(path);
    await rm(path, { force: true }).catch(cacheFailure);
    await rm(path + PARTS_SUFFIX, { force: true, recursive: true }).catch(cacheFailure);
    await this.#unlessManaged(connection, () =>
      connection.retrying(uri, (client, sdk) => client.send(new sdk.DeleteObjectCommand(object))),
    );
  }

  isManaged(path: string): boolean {
    return this.#managed.has(this.#locate(path).connection);
  }

  /** A catalog that cleans up for itself may forbid listing and deleting, and its tables need neither. A folder's tables do. */
  async #unlessManaged<T>(connection: S3Connection, call: () => Promise<T>): Promise<T | undefined> {
    try {
      return await call();
    } catch (error) {
      if (!(error instanceof AccessDenied) || connection === this.#ordinary) throw error;
      this.#managed.add(connection);
      return undefined;
    }
  }

  async makeFolder(folder: string): Promise<void> {
    await mkdir(folder, { recursive: true, mode: 0o700 }).catch(cacheFailure);
  }

  /** An object is durable once it can be seen. */
  syncFolder(): Promise<void> {
    return Promise.resolve();
  }

  async publish(paths: string[]): Promise<void> {
    await inParallel(paths, async (path) => {
      const { connection, uri, object } = this.#locate(path);
      // A file that is handed over again may have been evicted since it was uploaded.
      const ContentLength = await this.#cache.hold(path, (to) => this.#download(path, to));
      await connection.retrying(uri, async (client, sdk) => {
        const Body = createReadStream(path);
        try {
          await client.send(new sdk.PutObjectCommand({ ...object, Body, ContentLength }));
        } catch (error) {
          // The stream is closed only after a failure: a reply can come before its end, and an unfinished request
          // holds its socket.
          Body.destroy();
          throw error;
        }
      });
      await this.#cache.release(path, ContentLength);
    });
    await this.#cache.trim();
  }

  fetchSelections(files: SelectedFile[], overflow: Overflow): Promise<string[]> {
    return copySelections(this, this.#cache, files, overflow).catch(cacheFailure);
  }

  async readRange(path: string, { start, end }: ByteRange): Promise<Buffer> {
    const { connection, uri, object } = this.#locate(path);
    const span = `${start}-${end - 1}`;
    return connection.retrying(uri, async (client, sdk) => {
      const reply = await client
        .send(new sdk.GetObjectCommand({ ...object, Range: `bytes=${span}` }))
        .catch((error: unknown) => {
          if (statusOf(error) === 416) return undefined;
          throw error instanceof sdk.NoSuchKey ? missing(uri) : error;
        });
      const body = reply?.Body as Readable | undefined;
      // A store may send a whole file with no Content-Range.
      const sent = reply?.ContentRange ?? `bytes 0-${(reply?.ContentLength ?? 0) - 1}/`;
      const bytes = sent.startsWith(`bytes ${span}/`) ? await buffer(body!) : void body?.destroy();
      if (bytes?.length === end - start) return bytes;
      throw new UserError(
        `S3 did not give bytes ${span} of ${uri}`,
        'the file is shorter than its table says, or the store ignores the Range header',
      );
    });
  }

  async fetch(paths: string[]): Promise<void> {
    let bytes = 0;
    await inParallel(paths, async (path) => {
      const sizeBytes = await this.#cache.hold(path, (to) => this.#download(path, to));
      this.#cache.requireRoomFor((bytes += sizeBytes));
      await this.#cache.trim();
    });
  }

  dropDeletedCopies(folder: string, check: CacheCheck): Promise<void> {
    return this.#cache.dropDeleted(folder, check, async () =>
      (await this.walk(folder)).map(({ path }) => path),
    );
  }

  #locate(path: string): { connection: S3Connection; uri: string; object: { Bucket: string; Key: string } } {
    const uri = this.uriOf(path);
    if (this.pathOf(uri) !== path) {
      throw new UserError(
        `a table on S3 names a file that is not: ${path}`,
        'rewrite it with the tool that added it',
      );
    }
    const [, Bucket, Key = ''] = S3_URI.exec(uri)!;
    const granted = [...this.#granted].find(([folder]) => path.startsWith(folder + sep));
    return { connection: granted?.[1] ?? this.#ordinary, uri, object: { Bucket: Bucket!, Key } };
  }

  #get<T>(path: string, take: (body: Readable) => Promise<T>): Promise<T | undefined> {
    const { connection, uri, object } = this.#locate(path);
    return connection.retrying(uri, async (client, sdk) => {
      try {
        return await take((await client.send(new sdk.GetObjectCommand(object))).Body as Readable);
      } catch (error) {
        if (error instanceof sdk.NoSuchKey) return undefined;
        throw error;
      }
    });
  }

  async #download(path: string, to: string): Promise<void> {
    const save = (body: Readable): Promise<true> =>
      pipeline(body, createWriteStream(to, { flush: true })).then(() => true);
    if (await this.#get(path, save)) return;
    throw missing(this.uriOf(path));
  }

  async #pages(
    folder: string,
    prefix: string,
    Delimiter: string | undefined,
  ): Promise<{ start: string; pages: ListObjectsV2CommandOutput[] }> {
    const { connection, uri, object } = this.#locate(folder);
    const start = object.Key && `${object.Key}/`;
    const pages: ListObjectsV2CommandOutput[] = [];
    do {
      const ContinuationToken = pages.at(-1)?.NextContinuationToken;
      const input = { Bucket: object.Bucket, Prefix: start + prefix, Delimiter, ContinuationToken };
      const page = await this.#unlessManaged(connection, () =>
        connection.retrying(uri, (client, sdk) => client.send(new sdk.ListObjectsV2Command(input))),
      );
      if (!page) break;
      pages.push(page);
    } while (pages.at(-1)!.IsTruncated);
    return { start, pages };
  }

  /** This call is never retried: after a lost reply, our own object would be taken for another writer's. */
  #putIfAbsent(path: string, Body: Uint8Array): Promise<boolean> {
    const { connection, uri, object } = this.#locate(path);
    return connection.once(uri, async (client, sdk) => {
      try {
        await client.send(new sdk.PutObjectCommand({ ...object, Body, IfNoneMatch: '*' }));
        return true;
      } catch (error) {
        if (statusOf(error) === 412 || statusOf(error) === 409) return false;
        throw error;
      }
    });
  }

  /** A store that ignores the condition would let one commit overwrite another, silently. */
  async #requireCondition(path: string): Promise<void> {
    if (this.#obeysIfNoneMatch) return;
    const probe = temporaryBeside(path);
    await this.write(probe, Buffer.of(0));
    const overwrote = await this.#putIfAbsent(probe, Buffer.of(0));
    await this.remove(probe);
    this.#obeysIfNoneMatch = !overwrote;
    if (this.#obeysIfNoneMatch) return;
    throw new UserError(
      `the store that holds ${this.uriOf(dirname(path))} ignores If-None-Match, so commits could overwrite each other`,
      'upgrade the store, or keep the tables in a catalog with --catalog',
    );
  }
}
