import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Limits that only catch a hang: speed is measured in bench/.
    testTimeout: 120_000,
    hookTimeout: 180_000,
    env: { AWS_EC2_METADATA_DISABLED: 'true', KAFKAJS_NO_PARTITIONER_WARNING: '1' },
  },
});
