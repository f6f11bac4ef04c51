import { expect, test } from 'vitest';
import { cli, scratch } from '../../support/cli.ts';

const optional = (name) => ({ name, type: ['null', 'string'], default: null });
const schema = (name, ...fields) => JSON.stringify({ type: 'record', name, fields });
const envelope = (...names) =>
  schema(
    'Envelope',
    { name: 'kind', type: 'string' },
    { name: 'body', type: 'bytes' },
    ...names.map(optional),
  );
const mapOf = (items) =>
  `SOURCE s SCHEMAS '*.avsc' PAYLOAD body TYPE BY kind; TABLE t (who STRING, n STRING); FROM Paid EMIT ${items};`;
const BEFORE = {
  'mappings/a.map': mapOf('who = tenant'),
  'mappings/envelope.avsc': envelope('tenant'),
  'mappings/paid.avsc': schema('Paid', optional('n')),
};
const RENAMED = { 'mappings/envelope.v2.avsc': envelope('org') };
const HIDDEN = { 'mappings/paid.v2.avsc': schema('Paid', optional('n'), optional('tenant')) };

test.for([
  ['an envelope that renames a field', RENAMED, 'who would now be NULL for Paid: tenant is gone'],
  [
    'reading only its new name',
    { ...RENAMED, 'mappings/a.map': mapOf('who = org') },
    'the earlier version of Paid',
  ],
  ['reading both', { ...RENAMED, 'mappings/a.map': mapOf('who = coalesce(org, tenant)') }, undefined],
  ['a payload that hides a field', HIDDEN, "the payload's new field tenant hides the envelope's"],
  ['reading past it', { ...HIDDEN, 'mappings/a.map': mapOf('who = $envelope.tenant') }, undefined],
])('the gate and %s', async ([, files, failure]) => {
  const { status, stdout, stderr } = await cli(
    scratch({ ...BEFORE, ...files }),
    'check',
    '--against',
    scratch(BEFORE),
  );
  expect({ status, said: stdout + stderr }).toMatchObject(
    failure ? { status: 1, said: expect.stringContaining(failure) } : { status: 0 },
  );
});
