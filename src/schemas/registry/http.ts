import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';

/** Not `fetch`, whose first call compiles an HTTP parser in each worker, for a quarter of a second. */
export async function httpGet(
  url: string,
  headers: Record<string, string>,
  signal: AbortSignal,
): Promise<{ status: number; text: string }> {
  const { get } = url.startsWith('https:') ? await import('node:https') : await import('node:http');
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    get(url, { headers, signal }, resolve).on('error', reject);
  });
  return { status: response.statusCode!, text: await text(response) };
}
