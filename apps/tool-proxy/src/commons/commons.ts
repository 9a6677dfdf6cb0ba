import { Injectable } from '@nestjs/common';
import type { Answered, Memo, Request } from '#calls';
import { readChainQuery, readFailureFilter, readNeeds, readOrRefuse, readQuery, type Statement } from '#commons';
import { permanent, type ReachError } from '#events';
import type { Grant } from '#flows';
import { isLargerThan, parseJson, stringifyJson, type JsonText } from '#json';
import {
  conflictsOf,
  failuresOf,
  Ledger,
  listEntries,
  recordEntries,
  saveMemos,
  walkChain,
  type NewEntry,
} from '#ledger';
import { Platform } from '#platform';
import { Batcher, untilAvailable } from '#support';

type RequestOf<Op> = Extract<Request, { op: Op }>;

const refusal = (error: ReachError): Answered => ({ reply: { kind: 'done', error } });

/** Shared memory and the state of claims, for hosts, which cannot reach the ledger. */
@Injectable()
export class Commons {
  /** An entry is stored together with the reads that led to it, so that a later execution reads the same. */
  private readonly records = new Batcher<{ entry: NewEntry; run: Grant; memos: readonly Memo[] }>(
    (records) =>
      this.ledger.db.transaction(async (sql) => {
        await recordEntries(
          sql,
          records.map(({ entry }) => entry),
        );
        await saveMemos(sql, records);
      }),
    { maxItems: 200 },
  );

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  /** The grant says whose entry it is, and about which event. */
  async record(run: Grant, request: RequestOf<'record'>, body: JsonText): Promise<Answered> {
    const { key, eventId, ancestors = [], memos = [] } = request;
    const entry: NewEntry = {
      ...(parseJson(body) as Statement),
      key: `${run.runKey} ${key}`,
      at: Date.now(),
      agent: run.agent,
      about: { id: run.id, event: { eventId }, lineage: { ancestors } },
      origin: 'agent',
    };
    await this.patiently(() => this.records.add({ entry, run, memos }));
    return { reply: { kind: 'done' } };
  }

  async consult(grant: Grant, request: RequestOf<'consult'>, body: JsonText): Promise<Answered> {
    const read = readOrRefuse(() => this.lookUpFor(grant, request, parseJson(body)));
    if (read.error) return refusal(read.error);
    const answer = stringifyJson(await this.patiently(read.value));
    const limit = this.platform.settings.limits.resultBytes;
    if (!isLargerThan(answer, limit)) return { reply: { kind: 'done' }, body: answer };
    const message = `The answer is over ${limit} bytes (limits.resultBytes); ask for fewer entries.`;
    return refusal(permanent('RESULT_TOO_LARGE', message, { stage: 'memory', limit }));
  }

  private lookUpFor(
    { id }: Grant,
    { about, ancestors = [] }: RequestOf<'consult'>,
    input: unknown,
  ): () => Promise<unknown> {
    const { db } = this.ledger;
    switch (about) {
      case 'query': {
        const { limit, ...filter } = readQuery(input);
        return () => listEntries(db, filter, limit);
      }
      case 'failures': {
        const filter = readFailureFilter(input);
        return () => failuresOf(db, filter);
      }
      case 'chain': {
        const { eventId } = readChainQuery(input);
        return () => (eventId === undefined ? walkChain(db, id, ancestors) : walkChain(db, eventId));
      }
      case 'conflicts': {
        const needs = readNeeds(input, this.platform.settings.resources);
        return () => conflictsOf(db, needs);
      }
    }
  }

  private patiently<T>(work: () => Promise<T>): Promise<T> {
    return untilAvailable('reach shared memory', work, this.platform.closing);
  }
}
