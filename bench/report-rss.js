// Preloaded into a measured process: its peak resident memory, in KiB, goes to descriptor 3 as it exits.
import { writeSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) process.on('exit', () => writeSync(3, `rss ${process.resourceUsage().maxRSS}\n`));
