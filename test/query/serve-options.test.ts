import { Command } from 'commander';
import { expect, test } from 'vitest';
import { addServeOptions } from '../../src/cli/serve-options.ts';

function timeoutOf(text: string) {
  const command = addServeOptions(new Command().exitOverride().configureOutput({ writeErr() {} }));
  return command.parse(['--query-timeout', text], { from: 'user' }).opts().queryTimeout;
}

test('--query-timeout takes seconds, or a time with its unit', () => {
  expect(['45', '45s', '5m', '24H'].map(timeoutOf)).toEqual([45, 45, 300, 86_400]);
  for (const wrong of ['0', '25h', '500ms', 'soon']) expect(() => timeoutOf(wrong)).toThrow('from 1s to 24h');
});
