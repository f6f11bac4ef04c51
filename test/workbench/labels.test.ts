import { expect, test } from 'vitest';
import { shortLabels } from '../../src/workbench/result/labels.ts';

test.for([
  [
    ['SHARED', 'SCHEDULED'],
    ['SHARED', 'SCHEDULED'],
  ],
  [
    ['TELEMETRY_DEVICE_LIFECYCLE_10', 'TELEMETRY_DEVICE_LIFECYCLE_11'],
    ['…10', '…11'],
  ],
  [
    ['DriverRideAcceptedStandardEvent', 'DriverRideCompletedStandardEvent', 'DriverRideStartedSharedEvent'],
    ['…AcceptedStandard…', '…CompletedStandard…', '…StartedShared…'],
  ],
  [
    ['the first of two very long sentences', 'short'],
    ['the fir…long sentences', 'short'],
  ],
])('%j are told apart as %j', ([labels, short]) => {
  expect(shortLabels(labels)).toEqual(short);
});

test('labels that would be cut to the same text stay whole', () => {
  const labels = [
    'x',
    'the same start, A, and then the same end',
    'the same start, B, and then the same end',
  ];
  expect(shortLabels(labels)).toEqual(labels);
});
