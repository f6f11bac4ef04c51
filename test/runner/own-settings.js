/** A developer's own settings must not point a test at their brokers, their registry or their warehouse. */
export function dropOwnSettings() {
  for (const name of Object.keys(process.env)) {
    if (/^(AWS_|EVENTFOLD_(?!TEST_))/.test(name)) delete process.env[name];
  }
}
