import { availableParallelism, devNull } from 'node:os';
import { defineConfig } from 'vitest/config';
import { LongestFirst } from './test/runner/longest-first.js';
import { NODE_FLAGS, ROOMY_FLAGS } from './scripts/node-flags.js';
import { dropOwnSettings } from './test/runner/own-settings.js';
import { skipReporter } from './test/runner/skip-reporter.js';
import { filesOf, textOf } from './test/runner/tiers.js';

const files = filesOf((process.env.EVENTFOLD_TEST_TIERS ?? 'unit,integration,slow').split(','));

// Files share a process, so that the sources are loaded once. One that watches its process or replaces a module cannot.
const alone = files.filter((path) => /maxRSS|memoryUsage|createHook|vi\.(mock|doMock)\(/.test(textOf(path)));

dropOwnSettings();
// Node parses these at every start, which can take longer than the rest of it. No test's Node leaves loopback.
delete process.env.NODE_EXTRA_CA_CERTS;

const common = {
  setupFiles: ['test/support/clean-slate.ts'],
  // Limits that only catch a hang: speed is measured in bench/.
  testTimeout: 240_000,
  hookTimeout: 240_000,
  expect: { poll: { timeout: 60_000 } },
  env: {
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
    // Where a test gives no keys, AWS's SDKs would look for them in these places.
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_EC2_METADATA_DISABLED: 'true',
    KAFKAJS_NO_PARTITIONER_WARNING: '1',
  },
};

export default defineConfig({
  test: {
    projects: [
      { test: { ...common, name: 'alone', execArgv: NODE_FLAGS, include: alone } },
      {
        test: {
          ...common,
          name: 'shared',
          execArgv: ROOMY_FLAGS,
          include: files,
          exclude: alone,
          isolate: false,
        },
      },
    ],
    sequence: { sequencer: LongestFirst },
    // Outside the unit tier many tests wait for a broker or a timer, so two more than the cores keep them busy.
    maxWorkers: Math.min(availableParallelism() + (process.env.EVENTFOLD_TEST_TIERS === 'unit' ? 0 : 2), 8),
    reporters: ['default', skipReporter],
  },
});
