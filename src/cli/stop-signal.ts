/** Aborts at the first SIGTERM or SIGINT. Later ones change nothing, since npm and a terminal may each send one. */
export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stopping.abort());
  return stopping.signal;
}
