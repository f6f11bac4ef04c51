// Answers that AWS and proxies give, and that the store which the other tests run never does.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { RestCatalog } from '../../src/iceberg/catalog/rest.ts';
import { S3Storage } from '../../src/iceberg/storage/s3.ts';
import { Origins } from '../../src/operate/audit/origins.ts';
import { scratch } from '../support/cli.ts';

async function serve(answer) {
  const server = createServer(answer).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

async function storageOn(answer) {
  onTestFinished(() => void vi.unstubAllEnvs());
  const variables = {
    ...{ AWS_ENDPOINT_URL_S3: await serve(answer), AWS_REGION: 'us-east-1', AWS_PROFILE: undefined },
    ...{ AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret', EVENTFOLD_CACHE_DIR: scratch() },
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return new S3Storage();
}

const refusal = (code) => `<Error><Code>${code}</Code></Error>`;

test("a file reaches a bucket in another region whole, and the bucket's region is remembered", async () => {
  const requests = [];
  const storage = await storageOn(async (request, response) => {
    const region = request.headers.authorization.split('/')[2];
    requests.push([region, await text(request)]);
    if (region === 'eu-west-2') response.end();
    else response.writeHead(301, { 'x-amz-bucket-region': 'eu-west-2' }).end(refusal('PermanentRedirect'));
  });
  const path = storage.pathOf('s3://lake/t/a.parquet');
  await storage.makeFolder(dirname(path));
  writeFileSync(path, 'rows');
  await storage.publish([path]);
  await storage.write(path, Buffer.from('more'));
  expect(requests).toEqual([
    ['us-east-1', 'rows'],
    ['eu-west-2', 'rows'],
    ['eu-west-2', 'more'],
  ]);
});

test('to an audit, a missing object is damage and a refused one is not', async () => {
  const storage = await storageOn(({ url }, response) =>
    url.includes('gone')
      ? response.writeHead(404).end(refusal('NoSuchKey'))
      : response.writeHead(403).end(refusal('AccessDenied')),
  );
  const load = async (name) => {
    const origins = await Origins.open(storage);
    await origins
      .load([{ path: storage.pathOf(`s3://lake/${name}`), sizeBytes: 1 }], [])
      .finally(origins.close);
    return origins.damagedFiles;
  };
  expect(await load('gone')).toMatchObject([{ path: 's3://lake/gone' }]);
  await expect(load('private')).rejects.toThrow('403 AccessDenied');
});

test('a commit that is redirected does not pass for committed', async () => {
  const catalog = await serve(({ url }, response) =>
    url.startsWith('/moved')
      ? response.end('{}')
      : response.writeHead(301, { location: `/moved${url}` }).end(),
  );
  await expect(new RestCatalog({ catalog }).commit('t', [], [])).rejects.toThrow('Status 301');
});
