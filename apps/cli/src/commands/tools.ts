import type { CatalogueEntry } from '#calls';
import { duration } from '#views';
import { connect, type Page } from '../api/client.js';
import type { ApiOptions } from '../options.js';
import { showList } from '../terminal/output.js';
import { clip } from '../terminal/text.js';

type Tool = CatalogueEntry & { status: string; cause?: string };

export async function tools(options: ApiOptions): Promise<void> {
  showList(
    options,
    await connect(options).get<Page<Tool>>('/v1/tools'),
    {
      TOOL: ({ toolId }) => toolId,
      TYPE: ({ type }) => type,
      EFFECT: ({ effect }) => effect,
      STATUS: ({ status }) => status,
      TIMEOUT: ({ timeoutMs }) => duration(timeoutMs),
      CALLS: ({ observed }) => observed?.calls,
      P99: ({ observed }) => observed && `${observed.p99Ms} ms`,
      SUGGESTED: ({ observed }) => observed && `${observed.suggestedTimeoutMs} ms`,
      CAUSE: ({ error, cause }) => clip(error?.message ?? cause ?? '-', 200),
    },
    'There are no tools.',
  );
}
