import { permanent } from '#events';
import { toBids } from '#flows';
import type { Answer, Ask, Ending } from '#runtime';
import { within } from '#support';
import type { BidAnswer, BidReply, Invitation, InvitedTask, Presence } from '#team';
import { hideInText, type Hide } from '#telemetry';
import { bidRequestOf } from './asks/directory.js';
import type { Agent } from './agent.js';
import type { Host } from './host.js';
import type { RunningJob } from './runner.js';

/** Of the time for a bid, this share is the hook's, so that the answers it did give arrive before the round closes. */
const HOOK_SHARE = 0.95;
/** A hook that had to wait for its thread for more than this share has not had a fair chance. */
const LOADING_SHARE = 0.25;
const MAX_REASON_LENGTH = 200;
const MAX_ASKS = 100;

const ROUND_CLOSED = permanent('ABORTED', 'The time for the bid is over.');
const READ_ONLY = permanent('NOT_WHILE_BIDDING', `A bid may only look things up, at most ${MAX_ASKS} times.`);

/** Answers invitations for a host's agents, and tells the directory of them. */
export class Bidder {
  /** Invitations whose hooks are running. */
  open = 0;
  private readonly inbox: string;

  constructor(private readonly host: Host) {
    const { platform } = host;
    this.inbox = platform.inbox.open<Invitation>((invitation) => platform.inBackground('bid', this.answer(invitation)));
  }

  /** Undefined if no agent here has a profile. */
  presences(runningOf: (agent: Agent) => number): Presence[] | undefined {
    const { inbox, host } = this;
    const presences = [...host.agents.values()].flatMap((agent): Presence[] => {
      const { name, tools, supportedEventTypes: eventTypes, hasBidHook } = agent.info;
      const profile = host.platform.settings.agents[name]?.profile ?? agent.info.profile;
      if (!profile) return [];
      const { concurrency } = agent.queue;
      return [{ agent: name, profile, concurrency, tools, eventTypes, inbox, hasBidHook, running: runningOf(agent) }];
    });
    return presences.length > 0 ? presences : undefined;
  }

  private async answer(invitation: Invitation): Promise<void> {
    const { round, agent, replyTo } = invitation;
    const reply: BidReply = { round, agent, answers: await this.answersTo(invitation) };
    this.host.platform.hint(toBids(replyTo, reply));
  }

  private async answersTo({ agent: name, tasks, needsTools, limitMs }: Invitation): Promise<BidReply['answers']> {
    const { agents, gates, takesWork } = this.host;
    const agent = agents.get(name);
    if (!agent || !takesWork) return 'away';
    if (needsTools && agent.toolGates.length > 0) {
      await gates.refresh();
      if (agent.toolGates.some((gate) => gates.isDown(gate) || gates.isPaused(gate))) return 'away';
    }
    if (!tasks) return 'all';
    const answers = tasks.map((): BidAnswer | null => null);
    const jobs: RunningJob[] = [];
    const fairUntil = performance.now() + limitMs * LOADING_SHARE;
    let hadTime = false;
    const started = (): void => void (hadTime ||= performance.now() < fairUntil);
    this.open++;
    this.host.watch();
    const answered = tasks.map(async (task, index) => {
      answers[index] = await new Promise((resolve) => jobs.push(this.start(agent, task, started, resolve)));
    });
    await within(limitMs * HOOK_SHARE, Promise.all(answered));
    for (const job of jobs) job.abort(ROUND_CLOSED);
    this.open--;
    return hadTime || !answers.includes(null) ? answers : 'away';
  }

  private start(
    { info, runner }: Agent,
    task: InvitedTask,
    started: () => void,
    done: (answer: BidAnswer | null) => void,
  ): RunningJob {
    const { grant, ...described } = task;
    const ignore = (): void => undefined;
    let asks = 0;
    return runner.start(
      { ...described, agent: info.name, previous: [], maxIterations: 0, isBid: true },
      {
        ask: (what, answer) =>
          void (++asks > MAX_ASKS ? answer({ error: READ_ONLY }) : this.serve(what, grant).then(answer)),
        ended: (ending) => done(shown(answerOf(ending), this.host.platform.mask.within(task.payload))),
        lost: () => done(null),
        started,
        idle: ignore,
        credit: ignore,
      },
    );
  }

  private async serve(what: Ask, grant: string): Promise<Answer> {
    const asked = bidRequestOf(what);
    if (!asked) return { error: READ_ONLY };
    const answered = await this.host.proxy.send(asked.request, grant, asked.body).answer;
    if (!answered) return { error: ROUND_CLOSED };
    return 'error' in answered.reply && answered.reply.error
      ? { error: answered.reply.error }
      : { value: answered.body };
  }
}

function shown({ accept, reason }: BidAnswer, hide: Hide): BidAnswer {
  return { accept, reason: reason && hideInText(hide, reason).slice(0, MAX_REASON_LENGTH) };
}

/** A hook that throws, or returns anything but an answer, has declined. */
function answerOf(ending: Ending): BidAnswer {
  const given =
    ending.kind === 'failed' ? { reason: ending.error.message } : (JSON.parse(ending.output ?? 'null') as unknown);
  const { accept, reason } = Object(given) as Partial<Record<keyof BidAnswer, unknown>>;
  if (typeof given === 'boolean') return { accept: given };
  if (typeof accept !== 'boolean' && ending.kind !== 'failed')
    return { accept: false, reason: 'bid() must return true, false or { accept, reason }.' };
  return {
    accept: accept === true,
    reason: typeof reason === 'string' ? reason : undefined,
  };
}
