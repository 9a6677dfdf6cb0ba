import { budgetExceeded } from '#budgets';
import { InvalidEventError, permanent, type ReachError, type ReachEvent } from '#events';
import { parseJson, stringifyJson } from '#json';
import type { Answer, Ask } from '#runtime';
import { isListedUnder } from '#team';
import type { DelegatedResult, DelegatedTask, DirectoryQuery, ExecutionResult, SubAgentBudget } from '../types.js';
import { optionalJson, optionalValue, testEvent } from './events.js';
import { FakeCommons } from './fake-commons.js';
import { Schedule } from './schedule.js';
import type { Toolbox } from './toolbox.js';
import type { TestOptions, TestRun } from './types.js';

type AskOf<Op> = Extract<Ask, { op: Op }>;

/** As on the platform, this ends a loop that would never end, and would take no time doing so. */
const MAX_ASKS = 100_000;

function resultOf(
  agent: string,
  { success, output, error = 'The fake agent failed.' }: ExecutionResult,
): DelegatedResult {
  if (success) return { success, agent, output };
  return { success, agent, error: typeof error === 'string' ? permanent('EXECUTOR_FAILED', error) : error };
}

/** Serves `ctx` from a test's options, and notes what was asked. */
export class FakeHost {
  readonly run: TestRun;
  readonly schedule: Schedule;
  readonly maxIterations: number;
  private readonly stepCounts = new Map<string, number>();
  private readonly commons: FakeCommons;
  private iterations = 0;

  constructor(
    private readonly agent: string,
    private readonly event: ReachEvent,
    private readonly options: TestOptions,
    private readonly toolbox: Toolbox,
  ) {
    const copy = (values: object = {}): Record<string, unknown> => structuredClone({ ...values });
    this.maxIterations = options.maxIterations ?? 30;
    this.run = {
      status: 'waiting',
      ...{ calls: [], emitted: [], spawned: [], sleeps: [], waits: [], chunks: [], logs: [], recorded: [], claims: [] },
      delegated: [],
      ratings: [],
      steps: copy(options.steps),
      session: copy(options.session),
      waitedMs: 0,
    };
    this.commons = new FakeCommons({ agent, eventId: event.eventId }, options, this.run);
    const arrivals = (options.events ?? []).map(({ afterMs = 0, ...given }, at) => ({
      event: testEvent(stringifyJson(given), `arrival-${at + 1}`, {
        source: 'test',
        correlationId: event.correlationId,
      }),
      atMs: afterMs,
    }));
    this.schedule = new Schedule(event, arrivals);
  }

  /** The budget that this ask would overrun. */
  stopFor(ask: number, { op }: Ask): ReachError | undefined {
    const stop = (budget: string, limit: number): ReachError =>
      budgetExceeded('loop', budget, { limit, used: limit, stage: op });
    if (op === 'iterate' && ++this.iterations > this.maxIterations) return stop('maxIterations', this.maxIterations);
    return ask > MAX_ASKS ? stop('calls to ctx', MAX_ASKS) : undefined;
  }

  serve(ask: number, what: Ask): Answer | Promise<Answer> {
    const { run, schedule } = this;
    const pendingUnless = (error: ReachError | undefined): Answer => (error ? { error } : { pending: true });
    switch (what.op) {
      case 'call':
        return this.toolbox.call(what, run);
      case 'definitions':
        return this.toolbox.definitions(what);
      case 'step':
        return this.step(what);
      case 'step-done':
        run.steps[what.key] = optionalValue(what.value);
        return {};
      case 'emit':
        return this.emit(what);
      case 'spawn':
        return this.spawn(what);
      case 'delegate':
        return this.delegate(what);
      case 'directory':
        return { value: stringifyJson(this.cards(parseJson(what.value) as DirectoryQuery)) };
      case 'rate':
        run.ratings.push(parseJson(what.value) as TestRun['ratings'][number]);
        return {};
      case 'sleep':
        run.sleeps.push(what.ms);
        return pendingUnless(schedule.sleep(ask, what.ms));
      case 'wait':
        run.waits.push({ match: parseJson(what.match), timeoutMs: what.timeoutMs });
        return pendingUnless(schedule.wait(ask, what));
      case 'session-get':
      case 'session-set':
        return this.session(what);
      case 'consult':
      case 'record':
      case 'claim':
      case 'release':
        return this.commons.serve(what);
      case 'stream':
        run.chunks.push(parseJson(what.chunk));
        return {};
      case 'log':
        run.logs.push({ level: what.level, message: what.message, fields: optionalValue(what.fields) });
        return {};
      case 'step-failed':
      case 'iterate':
        return {};
    }
  }

  private step({ name, scope }: AskOf<'step'>): Answer {
    const path = scope === undefined ? name : `${scope}/${name}`;
    const nth = (this.stepCounts.get(path) ?? 0) + 1;
    this.stepCounts.set(path, nth);
    const key = nth === 1 ? path : `${path}#${nth}`;
    return Object.hasOwn(this.run.steps, key) ? { value: optionalJson(this.run.steps[key]) } : { run: key };
  }

  private emit({ event: text }: AskOf<'emit'>): Answer {
    const { emitted } = this.run;
    const { correlationId, priority } = this.event;
    try {
      const child = testEvent(text, `emitted-${emitted.length + 1}`, {
        source: `agent.${this.agent}`,
        correlationId,
        priority,
      });
      emitted.push(child);
      return { value: JSON.stringify({ eventId: child.eventId }) };
    } catch (error) {
      if (!(error instanceof InvalidEventError)) throw error;
      return { error: permanent(error.code, error.message, { stage: 'validate', field: error.field }) };
    }
  }

  private async spawn({ agent, payload: text, budget }: AskOf<'spawn'>): Promise<Answer> {
    const payload = (): Record<string, unknown> => parseJson(text) as Record<string, unknown>;
    this.run.spawned.push({ agent, payload: payload(), budget: optionalValue(budget) as SubAgentBudget });
    const fake = new Map(Object.entries(this.options.agents ?? {})).get(agent);
    const error = permanent('AGENT_NOT_REGISTERED', `The test has no fake for agent "${agent}".`, { stage: 'spawn' });
    return { value: stringifyJson(resultOf(agent, (await fake?.(payload())) ?? { success: false, error })) };
  }

  private async delegate({ need, payload, budget }: AskOf<'delegate'>): Promise<Answer> {
    const task = {
      ...(parseJson(need) as object),
      payload: parseJson(payload),
      budget: optionalValue(budget),
    } as DelegatedTask;
    const taskId = `task-${this.run.delegated.push(task)}`;
    const [capability = ''] = task.capabilities ?? [];
    const fake = new Map(Object.entries(this.options.capabilities ?? {})).get(capability);
    const error = permanent('NO_TAKER', `The test has no fake for capability "${capability}".`, { stage: 'bids' });
    const result = (await fake?.(task.payload!)) ?? { success: false, agent: '', error };
    const { agent = capability, resourceChanges = [] } = result;
    return { value: stringifyJson({ ...resultOf(agent, result), taskId, resourceChanges }) };
  }

  private cards(query: DirectoryQuery): object[] {
    return (this.options.directory ?? []).filter(
      (card) => isListedUnder(card.agent, card, query) && (query.hasRoom ?? card.room !== 0) === (card.room !== 0),
    );
  }

  private session(what: AskOf<'session-get' | 'session-set'>): Answer {
    const { session } = this.run;
    if ((this.event.orderKey ?? this.event.correlationId) === undefined)
      return { error: permanent('NO_SESSION', 'ctx.session needs an event with an orderKey or a correlationId.') };
    if (what.op === 'session-get')
      return Object.hasOwn(session, what.name) ? { value: optionalJson(session[what.name]) } : {};
    if (what.value === undefined) delete session[what.name];
    else session[what.name] = parseJson(what.value);
    return {};
  }
}
