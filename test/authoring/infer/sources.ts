// Samples of the kinds of source that wrap their events, as files for `infer` and `ingest`.
const inText = JSON.stringify;
const linesOf = (count, make) => Array.from({ length: count }, (_, i) => inText(make(i))).join('\n');
const at = (i) => new Date(Date.UTC(2026, 0, 1 + i)).toISOString();
const typeAt = (i) => ['OrderPlaced', 'OrderPaid'][i % 2];
const eventAt = (i) => (i % 2 ? { orderId: i, total: i + 0.5 } : { orderId: i, city: 'York' });
const outboxRow = (i) => ({
  id: `e${i}`,
  aggregatetype: 'order',
  type: typeAt(i),
  payload: inText(eventAt(i)),
  created_at: at(i),
});
const change = (op, before, after, i) => ({
  before,
  after,
  source: { table: 'orders', lsn: i },
  op,
  ts_ms: 1767225600000 + i,
});
const cloudEvent = (i) => ({
  specversion: '1.0',
  id: `e${i}`,
  source: '/shop',
  type: `com.shop.order.${i % 2 ? 'paid' : 'placed'}`,
  time: at(i),
});
const dumped = (i, payload, headers) => ({
  topic: 'orders',
  partition: 0,
  offset: i,
  tstype: 'create',
  ts: 1767225600000,
  key: `k${i}`,
  headers,
  payload,
});

const named = (field, type, name, more) => ({ field, type, name, optional: true, ...more });
const ROW = [
  { field: 'id', type: 'int32', optional: false },
  named('price', 'bytes', 'org.apache.kafka.connect.data.Decimal', { parameters: { scale: '2' } }),
  named('shipped', 'int32', 'io.debezium.time.Date'),
  named('created', 'int64', 'io.debezium.time.MicroTimestamp'),
];
const rowAt = (i) => ({ id: i, price: 'B88=', shipped: 19782, created: 1767225600000000 });
const CHANGE = [
  ...['before', 'after'].map((field) => ({ field, type: 'struct', optional: true, fields: ROW })),
  {
    field: 'source',
    type: 'struct',
    fields: [
      { field: 'table', type: 'string' },
      { field: 'lsn', type: 'int64' },
    ],
  },
  { field: 'op', type: 'string' },
  { field: 'ts_ms', type: 'int64', optional: true },
];
const changeAt = (i) => change('cud'[i % 3], i % 3 ? rowAt(i) : null, i % 3 < 2 ? rowAt(i) : null, i);

const KINDS = [
  'charge',
  'refund',
  'invoice',
  'payout',
  'dispute',
  'customer',
  'plan',
  'coupon',
  'transfer',
  'mandate',
  'quote',
  'price',
  'topup',
];
const webhook = (i) => {
  const kind = KINDS[i % 13];
  const own = Array.from({ length: 60 }, (_, n) => [`${kind}_field_${n}`, n % 2 ? n : `text ${n}`]);
  const object = { id: `${kind}_${i}`, object: kind, amount: i, metadata: {}, ...Object.fromEntries(own) };
  return {
    id: `evt_${i}`,
    object: 'event',
    created: 1767225600 + i,
    type: `${kind}.${['created', 'updated', 'failed'][i % 3]}`,
    data: { object },
  };
};
const tracked = (i) => ({
  ...{
    messageId: `m${i}`,
    userId: `u${i}`,
    timestamp: at(i),
    type: ['track', 'track', 'page', 'identify'][i % 4],
  },
  ...[
    { event: 'Order Completed', properties: { total: 5.5 } },
    { event: 'Product Viewed', properties: { sku: 's1' } },
    { properties: { path: '/' } },
    { traits: { plan: 'pro' } },
  ][i % 4],
});

/** Each has its samples, a query of the drafted table, and the answer as CSV. `later` is loaded with the samples. */
export const SOURCES = {
  'an outbox': {
    samples: linesOf(6, outboxRow),
    sql: 'select _type, id, orderId, created_at::date from events where orderId < 2',
    rows: ['OrderPlaced,e0,0,2026-01-01', 'OrderPaid,e1,1,2026-01-02'],
  },
  "Debezium's outbox, with its deletions": {
    samples: linesOf(8, (i) =>
      i < 6 ? change('c', null, outboxRow(i), i) : change('d', outboxRow(i), null, i),
    ),
    sql: 'select count(*), sum(total) from events',
    rows: ['6,10.5'],
  },
  "Debezium's changes with Connect's schema": {
    samples: linesOf(6, (i) => ({ schema: { type: 'struct', fields: CHANGE }, payload: changeAt(i) })),
    sql: 'select after.price, after.shipped, after.created::varchar from events where _offset = 0',
    rows: ['19.99,2024-02-29,2026-01-01 00:00:00'],
  },
  'structured CloudEvents': {
    samples: linesOf(6, (i) => ({ ...cloudEvent(i), data: eventAt(i) })),
    sql: 'select _type, id, source, time::date, city from events where _offset = 0',
    rows: ['OrderPlaced,e0,/shop,2026-01-01,York'],
  },
  'binary CloudEvents in a dump': {
    samples: linesOf(6, (i) =>
      dumped(i, inText(eventAt(i)), [
        ...Object.entries(cloudEvent(i)).flatMap(([name, value]) => [`ce_${name}`, value]),
        'trace',
        `t${i}`,
      ]),
    ),
    sql: 'select _type, id, source, time::date, key, trace from events where _offset = 0',
    rows: ['OrderPlaced,e0,/shop,2026-01-01,k0,t0'],
  },
  'tracking events': {
    samples: linesOf(12, tracked),
    later: inText({ ...tracked(0), messageId: 'new', properties: { total: 1, coupon: 'HALF' } }),
    sql: "select _type, message ->> '$.properties.coupon' from events where messageId = 'new'",
    rows: ['OrderCompleted,HALF'],
  },
  'batches of tracking events': {
    samples: linesOf(3, (i) => ({ sentAt: at(i), batch: [0, 1, 2, 3].map((n) => tracked(4 * i + n)) })),
    sql: 'select count(*), count(distinct _type), max(_index) from events',
    rows: ['12,4,3'],
  },
  'payment webhooks': {
    samples: linesOf(78, webhook),
    sql: "select count(distinct _type), count(message ->> '$.data.object.plan_field_59') from events",
    rows: ['39,6'],
  },
  'delimited text in a dump': {
    samples: linesOf(6, (i) => dumped(i, `${i}|${at(i)}|York|${i}.5`)),
    sql: 'select sum(column1), min(column2)::date, sum(column4) from events',
    rows: ['15,2026-01-01,18'],
  },
};
