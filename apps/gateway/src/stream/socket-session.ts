import type { WebSocket } from 'ws';
import { formatPath, shapeFindings, type Limits } from '#config';
import { readJson } from '#events';
import { isJsonObject, type JsonObject } from '#json';
import { requireScope } from '../http/api-keys.js';
import { textOf } from '../http/input.js';
import { invalid, problemOf } from '../http/problem.js';
import type { Intake } from '../events/intake.js';
import type { Connection } from './connection.js';
import { tooMany } from './connections.js';
import type { Feed } from './feed.js';
import { isEndUser } from './frames.js';
import { eventTarget, FollowQuery, targetOf, type Target } from './target.js';

type RequestId = string | number;

/** Beyond this much that is not yet stored, the socket is not read. */
const MAX_UNSTORED_BYTES = 4 * 2 ** 20;
const MAX_FOLLOWS = 10_000;
const MAX_END_USER_FOLLOWS = 4;

const isRequestId = (id: unknown): id is RequestId =>
  typeof id === 'number' || (typeof id === 'string' && id.length <= 256);

/** Serves the requests of one WebSocket. Each is answered with an `ack` or an `error`, and a bad one fails alone. */
export class SocketSession {
  private readonly follows = new Map<RequestId, () => void>();
  private unstoredBytes = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly connection: Connection,
    private readonly services: { intake: Intake; feed: Feed; limits: Limits },
  ) {}

  receive(data: Buffer): void {
    if (!this.connection.isOpen) return;
    let id: RequestId | undefined;
    try {
      const request = readJson(textOf(data), this.services.limits);
      if (!isJsonObject(request)) throw invalid('request', 'must be a JSON object.');
      const { type, id: given, ...fields } = request;
      if (!isRequestId(given)) throw invalid('id', 'must be a number, or a string of at most 256 characters.');
      id = given;
      if (type === 'send') this.send(id, fields, data.length);
      else if (type === 'follow') this.followRequested(id, fields);
      else if (type === 'unfollow') this.unfollow(id);
      else throw invalid('type', 'must be send, follow or unfollow.');
    } catch (error) {
      this.refuse(id, error);
    }
  }

  private send(id: RequestId, { event, follow = false, traceparent, ...rest }: JsonObject, bytes: number): void {
    const { connection, socket } = this;
    const [unknown] = Object.keys(rest);
    requireScope(connection.reader, 'publish');
    if (unknown !== undefined)
      throw invalid(unknown.slice(0, 64), 'is not a field of send, which has id, event, follow and traceparent.');
    if (typeof follow !== 'boolean') throw invalid('follow', 'must be true or false.');
    if (follow) requireScope(connection.reader, 'read');
    if (follow) this.admitFollow(id);

    const trace = typeof traceparent === 'string' ? traceparent : undefined;
    const { id: generated, eventId, stored } = this.services.intake.take(event, { caller: connection.reader, trace });
    if ((this.unstoredBytes += bytes) > MAX_UNSTORED_BYTES) socket.pause();
    if (follow) this.follows.set(id, () => undefined);
    void stored
      .then(
        () => {
          connection.send({ type: 'ack', id, eventId });
          if (follow && this.follows.has(id)) this.follow(id, eventTarget(eventId), eventId === generated);
        },
        (error: unknown) => {
          if (follow) this.follows.delete(id);
          this.refuse(id, error);
        },
      )
      .then(() => (this.unstoredBytes -= bytes) <= MAX_UNSTORED_BYTES && socket.isPaused && socket.resume());
  }

  private followRequested(id: RequestId, fields: JsonObject): void {
    const [finding] = shapeFindings(FollowQuery, fields);
    if (finding) throw invalid(formatPath(finding.path), finding.message);
    const target = targetOf(this.connection.reader, fields);
    this.admitFollow(id);
    this.connection.send({ type: 'ack', id });
    this.follow(id, target, false);
  }

  private admitFollow(id: RequestId): void {
    const limit = isEndUser(this.connection.reader) ? MAX_END_USER_FOLLOWS : MAX_FOLLOWS;
    if (this.follows.has(id)) throw invalid('id', 'is that of a follow which is still going.');
    if (this.follows.size >= limit) throw tooMany(`This socket follows ${limit} things already.`);
    this.services.feed.admit();
  }

  private follow(id: RequestId, target: Target, isNew: boolean): void {
    if (!this.connection.isOpen) return;
    const onEnd = (): void => void this.follows.delete(id);
    // The result may be at hand, in which case the follow ends before it has been noted.
    this.follows.set(id, onEnd);
    const stop = this.services.feed.follow(this.connection, target, { label: { id }, isNew, onEnd });
    if (this.follows.has(id)) this.follows.set(id, stop);
  }

  private unfollow(id: RequestId): void {
    this.follows.get(id)?.();
    this.follows.delete(id);
    this.connection.send({ type: 'ack', id });
  }

  private refuse(id: RequestId | undefined, error: unknown): void {
    this.connection.send({ type: 'error', id, error: problemOf(error) });
  }
}
