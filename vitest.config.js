import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { skipReporter } from './scripts/skip-reporter.js';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Many tests wait for a broker or a timer, so one more than the cores keeps them busy.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    reporters: ['default', skipReporter],
    // Limits that only catch a hang: speed is measured in bench/.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    env: {
      AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
      AWS_EC2_METADATA_DISABLED: 'true',
      KAFKAJS_NO_PARTITIONER_WARNING: '1',
    },
  },
});
