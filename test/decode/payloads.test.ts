import { expect, test } from 'vitest';
import { loadPlan } from '../../src/compiler/project/load.ts';
import { registrySchemas } from '../../src/decode/writer-schemas.ts';
import { registryClient } from '../../src/schemas/registry/client.ts';
import { scratch } from '../support/cli.ts';
import { fusedRunner } from '../support/fused.ts';
import { startRegistry } from '../support/registry.ts';
import { PAYLOADS } from './payloads.ts';

async function expectOutcomes({ map, files = {}, messages }) {
  const texts = Object.entries({ ...files, 'a.map': `SOURCE s ${map}` }).map(([name, content]) => [
    `mappings/${name}`,
    typeof content === 'string' ? content : JSON.stringify(content),
  ]);
  const registry = await startRegistry();
  const once = messages(registry.register);
  // The first message of a kind takes the general path, and teaches the quick one.
  const cases = [...once, ...once];
  const schemas = registrySchemas(registryClient({ url: registry.url }));
  const plan = loadPlan(scratch(Object.fromEntries(texts)));
  const sent = cases.map(([message]) => message);
  const { rows, rejects, counts } = await (await fusedRunner()).run(plan, sent, {}, { schemas });
  for (const [offset, [{ value }, expected]] of cases.entries()) {
    const reject = rejects.find(({ _offset }) => Number(_offset) === offset);
    const found = reject
      ? `${reject.reason}: ${reject.message}`
      : rows.filter(({ _offset }) => Number(_offset) === offset);
    if (expected instanceof RegExp)
      expect.soft(found, `${value}`.slice(0, 200)).toEqual(expect.stringMatching(expected));
    else expect.soft(found, `${value}`.slice(0, 200)).toMatchObject(expected);
  }
  expect(counts.mapped + counts.ignored + rejects.length).toBe(cases.length);
}

test.for(Object.entries(PAYLOADS))('%s', ([, payloads]) => expectOutcomes(payloads));

test('a list past the limit is refused whole', () =>
  expectOutcomes({
    map: 'PAYLOAD $message; EVENT E (id INT); TABLE t (id INT); FROM E EMIT ...;',
    messages: () => [
      [
        { value: `[${'{},'.repeat(100_000)}{}]` },
        /^too_large: there are more than the limit of 100000 events/,
      ],
    ],
  }));

test('FORMAT CSV fills the fields of each type by their place', () =>
  expectOutcomes({
    map: `FORMAT CSV ';' TYPE BY kind PAYLOAD $message; EVENT * (id INT NOT NULL, kind STRING);
      EVENT Placed (city STRING, isGift BOOLEAN); EVENT Paid (total DECIMAL(9,2));
      TABLE t (id INT, city STRING, isGift BOOLEAN, total DECIMAL(9,2)); FROM * EMIT ...;`,
    messages: () => [
      [{ value: '1;Placed;York;true' }, [{ id: 1, city: 'York', isGift: true }]],
      [{ value: '1;Placed;"a;""b""";\n' }, [{ city: 'a;"b"', isGift: null }]],
      [{ value: '2;Paid;19.99\r\n3;Paid;NULL' }, [{ total: 1999n }, { total: null, _index: 1 }]],
      [{ value: '1;Placed;York' }, /^schema_mismatch: the message has 3 cells, but Placed has 4 fields/],
      [{ value: ';Paid;1' }, /^schema_mismatch: field id is missing/],
      [{ value: '2;Paid;2.500' }, /^schema_mismatch: field total is '2.500', and nothing shows whether/],
      [{ value: '1;Sent' }, /^unknown_type: .*'Sent'/],
      [{ value: '1;Placed;"York' }, /^undecodable: not valid CSV/],
    ],
  }));
