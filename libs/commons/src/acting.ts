import type { ReachError } from '#events';
import { stringifyJson } from '#json';
import { consulting, type CommonsAsk, type CommonsContext, type HeldClaim, type Resources } from './context.js';

/** What the executor's side of `ctx` provides. */
export interface Means {
  ask<T>(what: CommonsAsk): Promise<T>;
  step<T>(name: string, work: () => Promise<T>): Promise<T>;
  failure(error: ReachError): Error;
}

export function acting({ ask, step, failure }: Means): CommonsContext {
  const { memory, conflicts } = consulting(ask);

  const take = async (input: string): Promise<HeldClaim> => {
    const answer = await ask<HeldClaim | { error: ReachError }>({ op: 'claim', input });
    if ('error' in answer) throw failure(answer.error);
    return answer;
  };

  const claim = async (resources: Resources, work?: (claim: HeldClaim) => unknown): Promise<unknown> => {
    const input = stringifyJson(resources ?? null);
    if (!work) return take(input);
    // The result is stored before the release, so no later execution does the work again without the claim.
    const { token, value } = await step(`claim ${input}`, async () => {
      const held = await take(input);
      return { token: held.token, value: await work(held) };
    });
    await ask({ op: 'release', token });
    return value;
  };

  return {
    memory: { ...memory, record: async (entry) => ask({ op: 'record', input: stringifyJson(entry ?? null) }) },
    conflicts,
    claim: claim as CommonsContext['claim'],
  };
}
