export const FLINK_CODES = {
  'flink-unsupported': {
    severity: 'error',
    summary: 'From `compile --target flink` and `handover`: on Flink this would give another result.',
  },
} as const;
