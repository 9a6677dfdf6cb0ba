import type { HotState } from '#state';
import type { Timing, Trip } from './net/fetcher.js';
import type { Result, Wishes } from './web.js';

/** One line of the task log. */
export interface Task extends Timing {
  url: string;
  /** Unset for an agent's own fetch. */
  source?: string;
  status: 'ok' | 'changed' | 'unchanged' | 'manual_feedback' | 'refused' | 'failed';
  code?: string;
  reason?: string;
  /** Where tracing is off, the `correlationId`. */
  traceId: string;
  correlationId?: string;
  queuedAt: number;
}

export interface DocumentFilter {
  source?: string;
  query?: string;
  /** Changed at or after this time. */
  since?: number;
  limit: number;
}

/** What a collection's tasks and events carry on. `trace` is a W3C `traceparent`. */
export interface Asker {
  correlationId?: string;
  trace?: string;
}

/** What the tool-proxy lends to its web tools. A method gives undefined for an id or a name that it does not know. */
export interface WebHost {
  readonly hot: HotState;
  /** Best effort: a fetch does not wait for the ledger. */
  log(task: Task): void;
  /** Puts a page in the review queue, and returns its id there. */
  review(url: string, result: Result): Promise<string>;
  documents(filter: DocumentFilter): Promise<object[]>;
  document(documentId: string): Promise<{ text: string; markdown: string } | undefined>;
  collect(source: string, asker: Asker): Promise<object | undefined>;
  rate(documentId: string, rating: number): Promise<object | undefined>;
}

/** How the crawler calls a web tool. It takes the whole result itself, as no result's size limit applies to it. */
export interface Crawl extends Required<Pick<Trip, 'scheduled' | 'timing'>>, Pick<Wishes, 'timezone' | 'linksTo'> {
  /** Undefined if the page is not modified. */
  result?: Result;
}

/** How a failure goes into the task log. A refusal is the platform's own decision, and says nothing of the site. */
export function failedTask({
  code,
  message,
}: {
  code: string;
  message: string;
}): Pick<Task, 'status' | 'code' | 'reason'> {
  const isRefusal = /^(ADDRESS_REFUSED|ROBOTS_DISALLOWED|RATE_LIMITED)$/.test(code);
  return {
    status: code === 'MANUAL_FEEDBACK' ? 'manual_feedback' : isRefusal ? 'refused' : 'failed',
    code,
    reason: message,
  };
}
