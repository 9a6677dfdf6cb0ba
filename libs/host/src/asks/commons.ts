import type { Memo } from '#calls';
import { describeNeeds, readNeeds, readOrRefuse, readStatement, type CommonsAsk } from '#commons';
import { permanent, type ReachError } from '#events';
import { toLedger, type Wait } from '#flows';
import { Occurrences } from '#idempotency';
import { digest, parseJson, stringifyJson } from '#json';
import type { Answer } from '#runtime';
import { hideInText } from '#telemetry';
import type { Execution } from '../execution.js';
import type { Asks } from './asks.js';

type AskOf<Op> = Extract<CommonsAsk, { op: Op }> & { scope?: string };

const MAX_TARGET_LENGTH = 200;
/** Stops a run whose resources differ in each execution, which would claim and resume without end. */
const MAX_HELD = 100;
const TOO_MANY = permanent(
  'INVALID_ARGUMENTS',
  `A run may hold ${MAX_HELD} claims at once. Each execution must name the same resources, so choose a name that varies in a step.`,
  { stage: 'validate', field: 'resources' },
);

export function claimWaitOf({ host, run }: Execution, { input }: AskOf<'claim'>): Wait | ReachError {
  if ((run.answers?.filter(({ claim }) => claim?.token).length ?? 0) > MAX_HELD) return TOO_MANY;
  const read = readOrRefuse(() => readNeeds(parseJson(input), host.platform.settings.resources));
  if (read.error) return read.error;
  const needs = read.value;
  // A wait is known by its target, and a grant must never be taken for that of other resources.
  const text = describeNeeds(needs);
  const isPlain = text.length <= MAX_TARGET_LENGTH && !needs.some(({ resource }) => /[,(]/.test(resource));
  const target = isPlain
    ? text
    : `${text.slice(0, MAX_TARGET_LENGTH)} (${digest(...needs.map((need) => describeNeeds([need]) + need.mode))})`;
  return { kind: 'claim', key: '', target, needs };
}

/** An execution's use of shared memory, which later executions replay, and the release of its claims. */
export class Commons {
  private readonly occurrences = new Occurrences();

  constructor(private readonly asks: Asks) {}

  serve(ask: AskOf<'consult' | 'record' | 'release'>): Promise<Answer> {
    return ask.op === 'consult' ? this.consult(ask) : ask.op === 'record' ? this.record(ask) : this.release(ask);
  }

  private async consult({ about, input, scope = '' }: AskOf<'consult'>): Promise<Answer> {
    const { memory, execution } = this.asks;
    const key = this.nextKey(scope, about, input);
    const recalled = memory.replay(key);
    if (recalled) return { value: recalled.value };
    const ancestors = about === 'chain' ? execution.task.flow.lineage?.ancestors : undefined;
    const { reply, body } = await this.asks.request({ op: 'consult', about, ancestors }, input, true);
    if ('error' in reply && reply.error) return { error: reply.error };
    memory.note({ key, kind: 'read', value: body! });
    return { value: body };
  }

  private async record({ input, scope = '' }: AskOf<'record'>): Promise<Answer> {
    const { memory, execution } = this.asks;
    const read = readOrRefuse(() => readStatement(parseJson(input)));
    if (read.error) return { error: read.error };
    const { key: given, ...statement } = read.value;
    const { kind, action, target = '', reason, detail } = statement;
    // Its reason and detail are no part of its name, since a model words them differently each time.
    const key = this.nextKey(scope, kind, action, target, given ?? '');
    if (memory.replay(key)) return {};

    const { flow, payload } = execution.task;
    const hide = execution.host.platform.mask.within(payload);
    if (reason !== undefined) statement.reason = hideInText(hide, reason);
    if (detail !== undefined) statement.detail = parseJson(hide(stringifyJson(detail)));
    const shown = { action: hideInText(hide, action), target: statement.target && hideInText(hide, target) };
    if (!memory.riders) await memory.save();
    const memos: Memo[] = [...(memory.riders ?? []), { key, kind: 'step', value: 'recorded' }];
    const { reply } = await this.asks.request(
      { op: 'record', key, eventId: flow.event.eventId, ancestors: flow.lineage?.ancestors, memos },
      stringifyJson({ ...statement, shown }),
    );
    if ('error' in reply && reply.error) return { error: reply.error };
    memory.saved(memos);
    return {};
  }

  private async release({ token }: AskOf<'release'>): Promise<Answer> {
    const { host, task, run } = this.asks.execution;
    if (run.answers?.some(({ claim }) => claim?.token === token)) {
      const input = { kind: 'release', run: task.run, token } as const;
      await this.asks.offTheClock(host.platform.send(toLedger({ id: task.flow.id, input })));
    }
    return {};
  }

  /** Agents that take over a task from one another each speak for themselves. */
  private nextKey(...parts: string[]): string {
    const name = `commons.${digest(this.asks.execution.run.agent, ...parts)}`;
    return `${name}.${this.occurrences.take(name)}`;
  }
}
