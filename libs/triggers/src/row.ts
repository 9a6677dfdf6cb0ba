import { jsonContent } from './content.js';
import type { Signal } from './mapping.js';

/** A row of an outbox table, each column as text. */
export type OutboxRow = Record<string, string | null>;

/** `transaction`, the one that wrote the row, tells it from an earlier row with the same id. */
export function rowSignal(table: string, { payload, ...row }: OutboxRow, transaction: string): Signal {
  return {
    bizKey: `${table}:${row.id}:${transaction}`,
    headers: {},
    origin: row,
    bytes: () => Buffer.from(payload ?? ''),
    read: (limits) => ({
      content: jsonContent(payload ?? '{}', limits),
      fields: {
        eventType: row.event_type,
        source: row.source,
        bizKey: row.biz_key,
        orderKey: row.order_key,
        correlationId: row.correlation_id,
      },
    }),
  };
}
