import { didYouMean, formatPath, NeedConfig, parseBudget, shapeFindings, type BudgetConfig } from '#config';
import { permanent, type ReachError } from '#events';
import { encodeAccepted, ownershipOf, type Result, type Spawn, type Wait } from '#flows';
import { Places } from '#idempotency';
import { digest, isJsonObject, parseVerbatim, stringifyJson } from '#json';
import { matchProblems } from '#match';
import type { Answer, Ask } from '#runtime';
import { messageOf } from '#support';
import type { Asks } from './asks.js';
import { lineageBelow, readChild } from './child.js';
import { claimWaitOf } from './commons.js';

type WaitAsk = Extract<Ask, { op: 'claim' | 'sleep' | 'wait' | 'spawn' | 'delegate' }>;

interface Awaited {
  name: string;
  content: string;
  wait: Wait;
  answer(answer: Answer): void;
}

/** Sub-agents' events travel in the outcome, which must fit in one message. */
const MAX_LAUNCH_LENGTH = 2 ** 20 + 65_536;

const invalid = (message: string, field?: string): ReachError =>
  permanent('INVALID_ARGUMENTS', message, { stage: 'validate', field });
const isDuration = (ms: number): boolean => Number.isFinite(ms) && ms < 2 ** 48;

/**
 * What an execution waits for. Answers that the task brought are given one at a time, in the order in which they came
 * and only when the executor is idle, so that every execution sees the same winner of a race.
 */
export class Waits {
  private places: Places | undefined;
  private unplaced: Awaited[] = [];
  private readonly placed = new Map<string, Awaited>();
  private readonly ofCalls: Wait[] = [];
  private held: Result | undefined;

  constructor(private readonly asks: Asks) {}

  begin(ask: WaitAsk, answer: Awaited['answer']): Answer | undefined {
    const wait = this.waitOf(ask);
    if ('code' in wait) {
      if (ask.op !== 'spawn' && ask.op !== 'delegate') return { error: wait };
      return { value: JSON.stringify({ success: false, agent: ask.op === 'spawn' ? ask.agent : '', error: wait }) };
    }
    const { scope = '', ...content } = ask;
    this.unplaced.push({
      name: digest(scope, wait.kind, wait.target ?? ''),
      content: digest(JSON.stringify(content)),
      wait,
      answer,
    });
    answer({ pending: true });
    return undefined;
  }

  /** A call that must be made again once this wait is over. */
  add(wait: Wait): void {
    this.ofCalls.push(wait);
  }

  hold(result: Result): void {
    this.held ??= result;
  }

  /** False if the task brought no answer that the executor is waiting for. */
  answerNext(): boolean {
    this.place();
    const next = this.asks.execution.run.answers?.find(({ key }) => this.placed.has(key));
    if (!next) return false;
    this.placed.get(next.key)!.answer({ value: next.value });
    this.placed.delete(next.key);
    return true;
  }

  /** Fills in a suspension. A success is one too while a call or sub-agent that was not awaited has yet to start. */
  amend(result: Result): Result {
    if (result.kind !== 'suspended' && result.kind !== 'succeeded') return result;
    if (this.held) return this.held;
    if (this.unplaced.length + this.placed.size + this.ofCalls.length === 0) return result;
    this.place();
    const { answers = [], waits: begun = [] } = this.asks.execution.run;
    const known = new Set([...answers, ...begun].map(({ key }) => key));
    let room = MAX_LAUNCH_LENGTH;
    const own = [...this.placed].flatMap(([key, { wait }]): Wait[] => {
      if (answers.some((answer) => answer.key === key)) return [];
      if (wait.kind !== 'spawn') return [{ ...wait, key }];
      if (known.has(key)) return [{ ...wait, key, launch: undefined }];
      // One that does not fit is launched when the run is next suspended.
      const fits = room === MAX_LAUNCH_LENGTH || room >= wait.launch!.length;
      room -= wait.launch!.length;
      return fits ? [{ ...wait, key }] : [];
    });
    const waits = [...own, ...this.ofCalls];
    const unstarted = waits.some(
      (wait) => wait.kind === 'tool' || (wait.kind !== 'sleep' && wait.kind !== 'event' && !known.has(wait.key)),
    );
    return result.kind === 'suspended' || unstarted ? { kind: 'suspended', waits } : result;
  }

  private place(): void {
    const { answers = [], waits = [], respawn = {} } = this.asks.execution.run;
    const earlier = new Set([...[...answers, ...waits].map(({ key }) => key), ...Object.keys(respawn)]);
    const places = (this.places ??= new Places([...earlier].filter((key) => key.includes('|'))));
    const equal = this.unplaced.map(({ name, content }) => places.takeEqual(name, content));
    this.unplaced.forEach((each, index) =>
      this.placed.set(equal[index] ?? places.takeNext(each.name, each.content), each),
    );
    this.unplaced = [];
  }

  private waitOf(ask: WaitAsk): Wait | ReachError {
    if (ask.op === 'claim') return claimWaitOf(this.asks.execution, ask);
    return ask.op === 'sleep' ? sleepOf(ask) : ask.op === 'wait' ? this.eventWaitOf(ask) : this.spawnOf(ask);
  }

  private eventWaitOf({ match: text, timeoutMs }: Extract<Ask, { op: 'wait' }>): Wait | ReachError {
    const given = text.length <= 16_384 ? parseVerbatim(text) : undefined;
    if (!isJsonObject(given))
      return invalid('waitForEvent needs a match of at most 16 KiB, such as { eventType: "PAID" }.', 'match');
    if (timeoutMs !== undefined && !isDuration(timeoutMs))
      return invalid('timeoutMs must be a number of milliseconds.', 'timeoutMs');
    const { correlationId, bizKey, ...match } = given;
    const [problem] = matchProblems(match);
    if (problem) return invalid(`${problem.path.join('.')}: ${problem.message}`, 'match');
    const { event } = this.asks.execution.task.flow;
    const within = bizKey != null || correlationId != null ? { bizKey, correlationId } : event;
    const by = bizKey != null || within.correlationId == null ? 'bizKey' : 'correlationId';
    if (within[by] == null)
      return invalid('waitForEvent needs a correlationId or a bizKey, in the match or on the event.', 'match');
    if (bizKey != null && correlationId != null) match.correlationId = String(correlationId);
    const target = typeof match.eventType === 'string' ? match.eventType : undefined;
    return {
      kind: 'event',
      key: '',
      target,
      ms: timeoutMs && Math.max(0, Math.ceil(timeoutMs)),
      match: stringifyJson(match),
      by,
      value: String(within[by]),
    };
  }

  /** Who is to do a sub-agent's task. */
  private doerOf(ask: Extract<Ask, { op: 'spawn' | 'delegate' }>): Pick<Spawn, 'agent' | 'need'> | ReachError {
    const { host, run } = this.asks.execution;
    if (ask.op === 'delegate') {
      const need = JSON.parse(ask.need) as NeedConfig;
      const [finding] = shapeFindings(NeedConfig, need);
      if (finding) return invalid(`${formatPath(finding.path)}: ${finding.message}`, formatPath(finding.path));
      return { agent: run.agent, need: { ...need, capabilities: [...new Set(need.capabilities)] } };
    }
    const { agent } = ask;
    const known = host.platform.agentNames([]);
    if (known.includes(agent)) return { agent };
    return permanent('AGENT_NOT_REGISTERED', `No agent is named "${agent}"${didYouMean(agent, known)}`, {
      stage: 'spawn',
    });
  }

  private spawnOf(ask: Extract<Ask, { op: 'spawn' | 'delegate' }>): Wait | ReachError {
    const { payload, budget } = ask;
    const { execution } = this.asks;
    const { host, task } = execution;
    const { ids } = host.platform;
    const doer = this.doerOf(ask);
    if ('code' in doer) return doer;
    let limits: BudgetConfig | undefined;
    try {
      limits = budget === undefined ? undefined : parseBudget(JSON.parse(budget));
    } catch (error) {
      return invalid(messageOf(error), 'budget');
    }
    const lineage = lineageBelow(execution, 'spawnDepth');
    if ('code' in lineage) return lineage;
    const child = readChild(execution, `{"eventType":"SUB_AGENT_TASK","payload":${payload}}`);
    if ('code' in child) return child;
    const id = ids.next();
    lineage.spawn = { ...doer, limits, ownership: ownershipOf(task.flow), run: task.run };
    const { message } = encodeAccepted({ id, event: { ...child.event, eventId: id }, lineage }, child.payload);
    return { kind: 'spawn', key: '', target: doer.need?.capabilities.join(', ') ?? doer.agent, id, launch: message };
  }
}

function sleepOf({ ms }: Extract<Ask, { op: 'sleep' }>): Wait | ReachError {
  return isDuration(ms)
    ? { kind: 'sleep', key: '', ms: Math.max(0, Math.ceil(ms)) }
    : invalid('sleep needs a number of milliseconds.', 'ms');
}
