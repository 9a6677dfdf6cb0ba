import { Injectable } from '@nestjs/common';
import { encodeSnapshot, errorOf, type Addressed, type Snapshot } from '#flows';
import { advanceReplay, listRecords, lockDueReplay, resolveWrites, type ReplayRequest } from '#ledger';
import { Transitions } from './parked/transitions.js';
import { Routes } from './routes.js';

const LARGEST_STEP = 500;
const STEPS_PER_SEC = 10;

/** Works through operators' orders to replay, discard or resolve. Progress commits with each step's flows. */
@Injectable()
export class Replays {
  constructor(
    private readonly transitions: Transitions,
    private readonly routes: Routes,
  ) {}

  step(): Promise<void> {
    return this.transitions.run(async (sql) => {
      const replay = await lockDueReplay(sql);
      if (!replay) return [];
      const { filter, ratePerSec, resolution } = replay.request;
      const limit = Math.min(LARGEST_STEP, Math.ceil((ratePerSec ?? Infinity) / STEPS_PER_SEC));
      const afterId = replay.afterId || filter.afterId;
      const { snapshots, more } = await listRecords(sql, { ...filter, afterId }, { limit, order: 'ASC' });
      const ids = snapshots.map(({ flow }) => flow.id);
      if (resolution) {
        const diverged = snapshots
          .filter(({ flow }) => errorOf(flow)?.code === 'REPLAY_DIVERGED')
          .map(({ flow }) => flow.id);
        await resolveWrites(sql, { ids, diverged }, resolution);
      }
      const pauseMs = more ? Math.round((1000 * ids.length) / (ratePerSec ?? Infinity)) : undefined;
      await advanceReplay(
        sql,
        { ...replay, done: replay.done + ids.length, afterId: ids.at(-1) ?? replay.afterId },
        pauseMs,
      );
      return snapshots.map((snapshot) => this.inputFor(snapshot, replay.request));
    });
  }

  private inputFor(snapshot: Snapshot, { action, resolution }: ReplayRequest): Addressed {
    const { flow, payload } = snapshot;
    if (action === 'discard') return { id: flow.id, input: { kind: 'discard' } };
    if (flow.runs.length > 0) {
      const routes = this.routes.all.filter(({ routeId }) => flow.plans.some((plan) => plan.routeId === routeId));
      return { id: flow.id, input: { kind: 'replay', routes, accept: resolution?.happened || undefined } };
    }
    return {
      id: flow.id,
      input: { kind: 'replay', routes: this.routes.match(flow, payload), payload },
      snapshot: encodeSnapshot(snapshot),
    };
  }
}
