import type { EventRecord } from '#events';
import { request } from './client.js';
import { parseExact } from './json.js';

/** Reads the tail until it breaks. `EventSource` would need the key in its URL. */
export async function readTail(
  filter: string,
  signal: AbortSignal,
  on: { ready(): void; record(record: EventRecord): void },
): Promise<void> {
  const response = await request(`tail?${filter}`, { signal });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    for (const line of lines.filter((one) => one.startsWith('data:'))) {
      const frame = parseExact(line.slice('data:'.length)) as { type: string; record: EventRecord };
      if (frame.type === 'ready') on.ready();
      if (frame.type === 'record') on.record(frame.record);
    }
  }
}
