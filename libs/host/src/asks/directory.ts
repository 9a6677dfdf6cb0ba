import type { Request } from '#calls';
import { digest, type JsonText } from '#json';
import type { Answer, Ask } from '#runtime';
import type { Asks } from './asks.js';

type DirectoryAsk = Extract<Ask, { op: 'directory' | 'rate' }>;

/** What to ask the proxy for a `bid` hook; undefined unless the ask only reads. */
export function bidRequestOf(ask: Ask): { request: Request; body: JsonText } | undefined {
  if (ask.op === 'consult') return { request: { op: ask.op, about: ask.about }, body: ask.input };
  return ask.op === 'directory' ? { request: { op: ask.op }, body: ask.value } : undefined;
}

/** Serves `ctx.directory`. What a run was told is replayed like a read, so that it decides alike when it resumes. */
export class Directory {
  private readonly asked = new Map<string, number>();

  constructor(private readonly asks: Asks) {}

  async serve({ op, value, scope = '' }: DirectoryAsk): Promise<Answer> {
    const { memory } = this.asks;
    const name = `${op}.${digest(scope, value)}`;
    const nth = (this.asked.get(name) ?? 0) + 1;
    this.asked.set(name, nth);
    const key = `${name}.${nth}`;
    const recalled = memory.replay(key);
    if (recalled) return { value: recalled.value };
    const { reply, body = 'null' } = await this.asks.request({ op }, value, op === 'directory');
    if ('error' in reply && reply.error) return { error: reply.error };
    memory.note({ key, kind: 'read', value: body });
    return { value: body };
  }
}
