/** What `eventfold test` finds by running a TEST that compiles. */
export const TEST_CODES = {
  'test-failed': { severity: 'error', summary: 'From `eventfold test`: an EXPECT does not hold.' },
  'invalid-given': {
    severity: 'error',
    summary: "From `eventfold test`: a GIVEN's event or key has a value that its type does not allow.",
  },
} as const;

export type TestCode = keyof typeof TEST_CODES;
