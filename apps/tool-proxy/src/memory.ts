import { Injectable } from '@nestjs/common';
import type { Answered, Memo, Recalled, Request } from '#calls';
import { declaredTool } from '#config';
import { permanent } from '#events';
import type { Grant } from '#flows';
import { digest, type JsonText } from '#json';
import {
  Ledger,
  lockSession,
  readSession,
  recall,
  saveMemos,
  writeSession,
  type RecalledRow,
  type RunRef,
} from '#ledger';
import { Platform } from '#platform';
import { Batcher, untilAvailable } from '#support';
import { owesGiveBack } from './give-back.js';
import { Tools } from './tools.js';

const DONE: Answered = { reply: { kind: 'done' } };

/** What executions keep in the ledger, which their hosts cannot reach: memos and sessions. */
@Injectable()
export class Memory {
  private readonly saves = new Batcher<{ run: RunRef; memos: readonly Memo[] }>(
    (saves) => saveMemos(this.ledger.db, saves),
    { maxItems: 200 },
  );
  private readonly recalls = new Batcher<RunRef & { afterKey: string }, RecalledRow[]>(
    async (runs) => {
      const pages = runs.map((): RecalledRow[] => []);
      for (const row of await recall(this.ledger.db, runs)) pages[row.n - 1]!.push(row);
      return pages;
    },
    { maxItems: 100 },
  );

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly tools: Tools,
  ) {}

  async save(run: Grant, memos: readonly Memo[]): Promise<Answered> {
    await this.patiently(() => this.saves.add({ run, memos }));
    return DONE;
  }

  async recall({ id, runKey, generation }: Grant, afterKey: string): Promise<Answered> {
    const rows = await this.patiently(() => this.recalls.add({ id, runKey, generation, afterKey }));
    const entries = rows
      .filter(({ kind, value }) => kind !== 'unknown' || !this.settlesItself(value))
      .filter((row) => !owesGiveBack(this.tools.configs, row, rows))
      .map(({ key, kind, value }): Recalled => ({ key, kind, value }));
    const last = rows.at(-1);
    return { reply: { kind: 'recalled', entries, afterKey: last?.more ? last.key : undefined } };
  }

  /** A change is stored together with the memos that led to it, so that a later execution does not make it twice. */
  async session(run: Grant, request: Extract<Request, { op: 'session' }>, value: JsonText): Promise<Answered> {
    const { db } = this.ledger;
    const { sessionTtlSec, limits } = this.platform.settings;
    const { name, change, memos = [] } = request;
    const session = digest(request.session);
    if (!change) return { ...DONE, body: (await this.patiently(() => readSession(db, session))).get(name) };
    return this.patiently(() =>
      db.transaction(async (sql): Promise<Answered> => {
        const entries = await lockSession(sql, session, sessionTtlSec * 1000);
        if (value) entries.set(name, value);
        else entries.delete(name);
        const used = [...entries].reduce(
          (sum, [key, text]) => sum + Buffer.byteLength(key) + Buffer.byteLength(text),
          0,
        );
        if (value && used > limits.resultBytes) {
          const message = `A session may hold ${limits.resultBytes} bytes (limits.resultBytes); this would make it ${used}.`;
          return {
            reply: {
              kind: 'done',
              error: permanent('RESULT_TOO_LARGE', message, { stage: 'session', limit: limits.resultBytes, used }),
            },
          };
        }
        await writeSession(sql, session, entries);
        await saveMemos(sql, [{ run, memos }]);
        return DONE;
      }),
    );
  }

  private settlesItself(toolId: string): boolean {
    return declaredTool(this.tools.configs, toolId)?.idempotency !== undefined;
  }

  private patiently<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable("reach a run's memory", work, this.platform.closing);
  }
}
