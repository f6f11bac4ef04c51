import { InvalidArgumentError } from 'commander';

/** A parser for a commander option. */
export function wholeNumber(least, most = Infinity) {
  return (text) => {
    if (/^\d+$/.test(text) && text >= least && text <= most) return Number(text);
    throw new InvalidArgumentError(
      `Give a whole number from ${least}${most < Infinity ? ` to ${most}` : ''}.`,
    );
  };
}

/** Bad arguments exit with status 2, as eventfold's own do. */
export function parseOptions(command) {
  return command
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse()
    .opts();
}

/** Aborted by Ctrl-C, by a request to end, or when the terminal closes. */
export function stopSignal() {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}
