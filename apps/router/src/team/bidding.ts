import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import type { Subscription } from '#bus';
import { cut, toInbox, TOPICS } from '#flows';
import { Platform } from '#platform';
import { deferred, log, within, type Deferred } from '#support';
import { preferring, type BidReply, type Invitation, type Member } from '#team';

/** One that gave no answer is asked again this often. */
const ASK_AGAIN_MS = 1000;
const MAX_REMEMBERED = 10_000;

interface OpenRound {
  /** Where each agent that has yet to reply was invited. */
  inboxes: Map<string, string>;
  awaited: Set<string>;
  replies: Map<string, BidReply['answers']>;
  closed: Deferred<void>;
  isOver?: true;
}

export interface Gathered {
  round: string;
  replies: ReadonlyMap<string, BidReply['answers']>;
  /** A host answers even for a hook that does not, so these may never have had the invitation, or the time for it. */
  unreached: ReadonlySet<string>;
}

/**
 * Sends invitations and gathers the replies. A bidder that has let a round run out is *quiet*: it is still asked now
 * and then, but not waited for until it has answered in time, so it costs its colleagues one slow round and no more.
 */
@Injectable()
export class Bidding {
  /** Replies that have come and are not yet in the ledger's counts. */
  uncounted = 0;
  private subscription: Subscription | undefined;
  private readonly address = randomBytes(6).toString('hex');
  private readonly rounds = new Map<string, OpenRound>();
  /** When each quiet bidder was last asked, by inbox and agent. */
  private readonly quiet = new LRUCache<string, number>({ max: MAX_REMEMBERED });

  /** Bidders whose latest reply came after its round had closed: they are there, but too slow. */
  private readonly late = new LRUCache<string, true>({ max: MAX_REMEMBERED });

  constructor(private readonly platform: Platform) {}

  get alive(): boolean {
    return this.subscription?.alive ?? true;
  }

  /** False until replies can be heard. An install that never negotiates never listens. */
  listen(): boolean {
    this.subscription ??= this.platform.bus.listen({
      topics: [{ topic: TOPICS.bids, key: this.address }],
      onMessages: (_topic, messages) => messages.forEach((message) => this.receive(message)),
    });
    return this.subscription.ready;
  }

  isQuiet({ agent, inboxes }: Member): boolean {
    return inboxes.every((inbox) => this.quiet.has(`${inbox} ${agent}`));
  }

  isDueAgain({ agent, inboxes }: Member): boolean {
    return inboxes.some((inbox) => performance.now() - (this.quiet.get(`${inbox} ${agent}`) ?? 0) >= ASK_AGAIN_MS);
  }

  async gather(
    invited: readonly Member[],
    terms: (member: Member) => Pick<Invitation, 'needsTools' | 'tasks'>,
  ): Promise<Gathered> {
    const round = randomBytes(9).toString('base64url');
    if (invited.length === 0) return { round, replies: new Map(), unreached: new Set() };
    const limitMs = this.platform.settings.team.bidMs;
    const awaited = new Set(preferring(invited, (member) => !this.isQuiet(member)).map(({ agent }) => agent));
    const open: OpenRound = { inboxes: new Map(), awaited, replies: new Map(), closed: deferred() };
    this.rounds.set(round, open);
    for (const member of invited) {
      const { agent } = member;
      const inboxes = preferring(member.inboxes, (inbox) => !this.quiet.has(`${inbox} ${agent}`));
      const inbox = inboxes[Math.floor(Math.random() * inboxes.length)]!;
      if (this.isQuiet(member)) this.hush(inbox, agent);
      open.inboxes.set(agent, inbox);
      const invitation: Invitation = { round, agent, replyTo: this.address, limitMs, ...terms(member) };
      this.platform.hint(toInbox(inbox, invitation));
    }
    await within(limitMs, open.closed.promise);
    open.isOver = true;
    const unreached = new Set<string>();
    for (const [agent, inbox] of open.inboxes)
      if (!awaited.has(agent) || !this.late.delete(`${inbox} ${agent}`)) unreached.add(agent);
    for (const agent of awaited) this.hush(open.inboxes.get(agent)!, agent);
    // A reply that is too late for the round still shows that its host is there.
    if (open.inboxes.size > 0) setTimeout(() => this.rounds.delete(round), limitMs).unref();
    else this.rounds.delete(round);
    return { round, replies: new Map(open.replies), unreached };
  }

  private hush(inbox: string, agent: string): void {
    this.quiet.set(`${inbox} ${agent}`, performance.now());
  }

  private receive(message: string): void {
    if (!message.startsWith(this.address)) return;
    try {
      this.hear(JSON.parse(cut(message)[1]) as BidReply);
    } catch (error) {
      log.error({ err: error }, 'Could not read a bid');
    }
  }

  private hear({ round, agent, answers }: BidReply): void {
    this.uncounted++;
    const open = this.rounds.get(round);
    const inbox = open?.inboxes.get(agent);
    if (!open || !inbox) return;
    if (answers === 'away' || (answers !== 'all' && answers.includes(null))) this.hush(inbox, agent);
    else this.quiet.delete(`${inbox} ${agent}`);
    this.late.set(`${inbox} ${agent}`, open.isOver);
    open.inboxes.delete(agent);
    open.replies.set(agent, answers);
    if (open.awaited.delete(agent) && open.awaited.size === 0) open.closed.resolve();
  }
}
