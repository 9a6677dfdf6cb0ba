import { cut, type Outgoing } from '#flows';
import type { Sql } from '#state';
import { NOW_MS } from './sql.js';

/** How long the process that stored messages has to publish them before another does. */
const GRACE_MS = 5000;

/** Stores the durable messages as one row. Transient ones are hints whose loss something else makes good. */
export async function addToOutbox(sql: Sql, messages: readonly Outgoing[]): Promise<number | undefined> {
  const lines = messages
    .filter(({ topic }) => !topic.transient)
    .map(({ topic, key, message }) => `${JSON.stringify({ topic, key })}\t${message}`);
  if (lines.length === 0) return undefined;
  const [row] = await sql.query<{ id: number }>(
    `INSERT INTO outbox (due_at, messages) VALUES (${NOW_MS} + ${GRACE_MS}, $1) RETURNING id`,
    [lines.join('\n')],
    'keep-plan',
  );
  return row!.id;
}

export async function clearOutbox(sql: Sql, id: number): Promise<void> {
  await sql.query(`DELETE FROM outbox WHERE id = $1`, [id], 'keep-plan');
}

export async function takeOverdueMessages(sql: Sql): Promise<{ id: number; messages: Outgoing[] }[]> {
  const rows = await sql.query<{ id: number; messages: string }>(
    `UPDATE outbox SET due_at = ${NOW_MS} + ${GRACE_MS}
     WHERE id IN (SELECT id FROM outbox WHERE due_at < (SELECT ${NOW_MS}) ORDER BY id LIMIT 20 FOR UPDATE SKIP LOCKED)
     RETURNING id, messages`,
  );
  return rows.map(({ id, messages }) => ({
    id,
    messages: messages.split('\n').map((line) => {
      const [address, message] = cut(line);
      return { ...(JSON.parse(address) as Omit<Outgoing, 'message'>), message };
    }),
  }));
}
