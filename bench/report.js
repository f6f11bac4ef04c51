export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** Each figure of a run, with its heading and its decimal places. */
const FIGURES = [
  ['events', 'events', 0, (run) => run.events],
  ['workers', 'workers', 0, (run) => run.workers],
  ['eventsPerCpuSecond', 'events/CPU-s', 0, (run) => run.events / run.cpuSeconds],
  ['eventsPerSecond', 'events/s', 0, (run) => run.events / run.seconds],
  ['peakRssMb', 'peak MB', 0, (run) => run.peakRssMb],
  ['peakRssMbPerWorker', 'MB/worker', 0, (run) => run.peakRssMb / run.workers],
  ['bytesPerRow', 'bytes/row', 1, (run) => run.bytes / run.events],
];

/** From each contender's runs, the medians as `{ figure: { contender: value } }`. */
export function summarise(runsByName) {
  const summary = {};
  for (const [key, , places, valueOf] of FIGURES) {
    const medians = [...runsByName].map(([name, runs]) => [
      name,
      Number(median(runs.map(valueOf)).toFixed(places)),
    ]);
    summary[key] = Object.fromEntries(medians);
  }
  const { eventfold, baseline } = summary.eventsPerCpuSecond;
  return eventfold && baseline ? { ...summary, ratio: Number((eventfold / baseline).toFixed(2)) } : summary;
}

/** The summary as a Markdown table, and the ratio. */
export function formatSummary(summary) {
  const rows = Object.keys(summary.events).map((name) => [
    name,
    ...FIGURES.map(([key]) => summary[key][name].toLocaleString('en-US')),
  ]);
  const headings = ['', ...FIGURES.map(([, heading]) => heading)];
  const widths = headings.map((heading, at) =>
    Math.max(heading.length, ...rows.map((row) => row[at].length)),
  );
  const line = (cells) =>
    `| ${cells.map((cell, at) => (at ? cell.padStart(widths[at]) : cell.padEnd(widths[at]))).join(' | ')} |`;
  const table = [headings, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
  if (!summary.ratio) return table;
  return `${table}\n\neventfold does ${summary.ratio} times the baseline's events per CPU-second.`;
}
