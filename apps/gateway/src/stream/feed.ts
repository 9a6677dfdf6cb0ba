import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import {
  decodeSnapshot,
  FOLLOWING_TTL_MS,
  recordOf,
  subjectsOf,
  toFollowing,
  TOPICS,
  type Following,
  type TailFilter,
} from '#flows';
import { Platform } from '#platform';
import { Batcher, reportFailure } from '#support';
import { reaches } from '../http/principal.js';
import type { Connection } from './connection.js';
import { tooMany } from './connections.js';
import { FeedLog } from './feed-log.js';
import { Follower } from './follower.js';
import { Results } from './results.js';
import type { Target } from './target.js';

const RENEW_MS = FOLLOWING_TTL_MS / 4;
/** Routers may not have heard of a follower yet, so it looks in the ledger too: soon at first, then less and less. */
const FIRST_LOOK_MS = 250;
const NEW_EVENT_LOOK_MS = 1000;
const RAREST_LOOK_MS = 30_000;
const MAX_FOLLOWERS = 50_000;
/** Routers test every event against each. */
const MAX_TAILS = 100;

export interface FollowOptions {
  /** Goes with each frame. */
  label?: object;
  /** The event has only just been taken, so routers will hear of its follower in time. */
  isNew?: boolean;
  /** Called once a followed event's result has been sent. */
  onEnd(): void;
}

/** Hears the whole feed, so that a client can follow anything from any gateway, and tells routers what is followed. */
@Injectable()
export class Feed implements OnModuleDestroy {
  private readonly log = new FeedLog();
  private readonly followers = new Map<string, Set<Follower>>();
  private count = 0;
  private readonly tails = new Map<string, TailFilter>();
  private readonly subjects = new Batcher<string>((subjects) => this.announce({ subjects }), { parallel: Infinity });
  private readonly timer = setInterval(() => this.renew(), RENEW_MS).unref();

  constructor(
    private readonly platform: Platform,
    private readonly results: Results,
  ) {
    platform.bus.listen({
      topics: [{ topic: TOPICS.feed }],
      fromStart: true,
      onMessages: (_topic, messages, offset) => messages.forEach((message, index) => this.hear(message, offset, index)),
    });
  }

  onModuleDestroy(): void {
    clearInterval(this.timer);
  }

  /** Throws unless there is room for another follower. */
  admit(): void {
    if (this.count >= MAX_FOLLOWERS) throw tooMany(`This gateway has ${MAX_FOLLOWERS} followers.`);
  }

  /** Returns what stops it. */
  follow(connection: Connection, target: Target, { label = {}, isNew, onEnd }: FollowOptions): () => void {
    const { subject } = target;
    const fellows = this.followers.get(subject) ?? new Set();
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      if (!fellows.delete(follower)) return;
      if (fellows.size === 0) this.followers.delete(subject);
      this.count--;
      clearTimeout(timer);
      follower.stop();
      detach();
    };
    const follower = new Follower(
      target,
      this.log,
      connection,
      label,
      () => {
        stop();
        onEnd();
      },
      this.platform.mask,
    );
    const detach = connection.attach(() => follower.ping(), stop);
    const look = async (nextMs: number): Promise<void> => {
      const complete = await this.results
        .lookFor(follower, this.log)
        .catch((error: unknown) => reportFailure('look for results', error));
      if (!follower.isStopped) lookIn(complete ? nextMs : Math.min(nextMs, RENEW_MS));
    };
    const lookIn = (ms: number): void => {
      timer = setTimeout(() => void look(Math.min(RAREST_LOOK_MS, Math.max(FIRST_LOOK_MS, 2 * ms))), ms);
    };
    this.followers.set(subject, fellows.add(follower));
    this.count++;
    if (fellows.size === 1) void this.subjects.add(subject);
    lookIn(isNew ? NEW_EVENT_LOOK_MS : 0);
    this.platform.inBackground('catch up with the feed', follower.catchUp());
    return stop;
  }

  admitTail(): void {
    if (this.tails.size >= MAX_TAILS) throw tooMany(`This gateway has ${MAX_TAILS} tails open.`);
  }

  /** Resolves once routers have been told. */
  tail(connection: Connection, filter: TailFilter): Promise<void> {
    const { inbox } = this.platform;
    const address = inbox.open((_head, body) => {
      const snapshot = decodeSnapshot(body);
      if (reaches(connection.reader, snapshot.flow))
        connection.send({ type: 'record', record: recordOf(this.platform.mask.snapshot(snapshot)) });
    });
    this.tails.set(address, filter);
    const stop = (): void => {
      inbox.close(address);
      this.tails.delete(address);
    };
    connection.attach(() => connection.send({ type: 'ping' }), stop);
    return this.announce({ tails: [{ address, filter }] });
  }

  private hear(message: string, offset: number, index: number): void {
    const entry = this.log.add(message, { offset, index }, performance.now());
    if (!entry || this.count === 0) return;
    for (const subject of subjectsOf(entry.head))
      for (const follower of this.followers.get(subject) ?? []) follower.hear(entry);
  }

  private renew(): void {
    this.log.trim(performance.now());
    for (const subject of this.followers.keys()) void this.subjects.add(subject);
    if (this.tails.size > 0)
      void this.announce({ tails: [...this.tails].map(([address, filter]) => ({ address, filter })) });
  }

  /** One that fails is made good by the next. */
  private async announce(following: Following): Promise<void> {
    const { topic, message } = toFollowing(following);
    await this.platform.bus.offer(topic, message).catch(() => undefined);
  }
}
