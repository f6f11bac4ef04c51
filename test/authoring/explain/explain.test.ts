import { expect, test } from 'vitest';
import { lineageOf } from '../../../src/authoring/explain/table-lineage.ts';
import { selectExplanations } from '../../../src/authoring/explain/select.ts';
import { explanationText } from '../../../src/authoring/explain/text.ts';
import { compileWith } from '../../compiler/check/project.ts';
import { cli, rideProject, scratch } from '../../support/cli.ts';

const MAP = `SOURCE shop TYPE BY header('type');
EVENT Order (id STRING NOT NULL, lines STRUCT(sku STRING, cents INT)[]);
EVENT Paid (id STRING NOT NULL, how STRING NOT NULL, card STRUCT(last4 STRING, brand STRING));
EVENT Ping (id STRING);
TABLE sales (
  id STRING NOT NULL, orgId STRING, sku STRING, price DOUBLE COMMENT 'In euros', version INT,
  kind DISCRIMINATOR (LINE, CARD, CASH),
  card <last4 STRING, brand STRING> WHEN kind = CARD
);
FOR * SET orgId = header('org'), version = 2;
FROM Order UNNEST lines AS line EMIT kind = LINE, price = (line.cents + 1) / 100, ...line;
FROM Paid WHERE id = '' REJECT 'no id';
FROM Paid WHERE how = 'free' EMIT kind = CASH, price = 0;
FROM Paid WHERE how <> '' EMIT kind = upper(how), card<...>;
FROM Ping IGNORE;
TABLE pings (id STRING);
FROM Ping EMIT ...;`;

function explanations(name?: string) {
  const { plan, diagnostics, texts } = compileWith(MAP);
  expect(diagnostics).toEqual([]);
  return selectExplanations(lineageOf(plan, texts), name);
}

test('the grid shows how each type fills each column', () => {
  expect(explanationText(explanations(), 80)).toMatchInlineSnapshot(`
    "sales: rows from 2 of 3 event types

           id
           │ orgId
           │ │ sku
           │ │ │ price
           │ │ │ │ version
           │ │ │ │ │ kind
           │ │ │ │ │ │    card
           │ │ │ │ │ │    .last4
           │ │ │ │ │ │    │ .brand
           │ │ │ │ │ │    │ │
    Order  ● ● ● ƒ = LINE · ·
    Paid   ● ● · ○ = ƒ    ○ ○

    Ping   ignored

    ● copied from a field   ƒ computed   = constant   ○ NULL under some rules   · NULL

    pings: rows from 1 of 3 event types

           id
           │
    Ping   ●

    Order  skipped: no rule of this table names it
    Paid   skipped: no rule of this table names it

    ● copied from a field"
  `);
});

test('a grid wider than the screen is cut into pages', () => {
  const names = Array.from({ length: 100 }, (_, index) => `column${index}`);
  const { plan, texts } = compileWith(
    `SOURCE s; EVENT A (column99 INT); TABLE t (${names.join(' INT, ')} INT); FROM A EMIT ...;`,
  );
  const text = explanationText(selectExplanations(lineageOf(plan, texts), 't'), 60);
  expect(text.split('\n').filter((line) => line.length > 60)).toEqual([]);
  expect(text.match(/column\d+/g)).toEqual(names);
});

test('a type shows its rules in order', () => {
  expect(explanationText(explanations('paid'), 80)).toMatchInlineSnapshot(`
    "Paid, from shop into sales

      WHERE id = '' REJECT 'no id'  (mappings/main.map:12)

      WHERE how = 'free' EMIT  (mappings/main.map:13)
        id       = id             by name
        orgId    = header('org')  mappings/main.map:10
        sku        NULL
        price    = 0              mappings/main.map:13
        version  = 2              mappings/main.map:10
        kind     = CASH           mappings/main.map:13
        card       NULL

      WHERE how <> '' EMIT  (mappings/main.map:14)
        id          = id                    by name
        orgId       = header('org')         mappings/main.map:10
        sku           NULL
        price         NULL
        version     = 2                     mappings/main.map:10
        kind        = upper(how)            mappings/main.map:14
        card.last4  = required(card).last4  mappings/main.map:14
        card.brand  = required(card).brand  mappings/main.map:14

      Any other event is rejected as no_rule.

    Paid, from shop into pings
      skipped: no rule of this table names it"
  `);
});

test('a column shows the fields that feed it', () => {
  expect(explanationText(explanations('price'), 80)).toMatchInlineSnapshot(`
    "sales.price DOUBLE
    In euros

      = (line.cents + 1) / 100  (mappings/main.map:11, reads lines.cents)
        Order UNNEST lines AS line

      = 0  (mappings/main.map:13)
        Paid WHERE how = 'free'

      NULL
        Paid WHERE how <> ''"
  `);
});

test.each([
  ['id', ['sales.id', 'pings.id']],
  ['pings.id', ['pings.id']],
  ['card', ['sales.card.last4', 'sales.card.brand']],
  ['brand', ['sales.card.brand']],
  ['sales.card.brand', ['sales.card.brand']],
])('%s names %j', (name, columns) => {
  expect(
    explanations(name).flatMap(({ lineage }) =>
      lineage.columns.map((column) => `${lineage.table}.${column.name}`),
    ),
  ).toEqual(columns);
});

test('the command prints JSON for a column of the ride example', async () => {
  const { status, stdout } = await cli(rideProject(), 'explain', 'eventTime', '--format', 'json');
  expect(status).toBe(0);
  const [{ types }] = JSON.parse(stdout).tables;
  expect(types).toHaveLength(12);
  expect(types[0].rules[0].feeds).toMatchObject([
    {
      column: 'eventTime',
      kind: 'computed',
      expression: 'epoch_ms(timestamp)',
      inputs: ['timestamp'],
      by: 'set',
    },
  ]);
});

test('the command suggests a name', async () => {
  expect(await cli(rideProject(), 'explain', 'fareAmout')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('did you mean fareAmount?'),
  });
});

test('the command shows the errors of a project that does not compile', async () => {
  const { stdout, stderr } = await cli(scratch({ 'mappings/a.map': 'TABLE t (id STRING);' }), 'explain');
  expect(stdout).toBe('');
  expect(stderr).toContain('undecided-source');
});
