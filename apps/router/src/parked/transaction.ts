import type { Settings } from '#config';
import {
  advance,
  apply,
  decodeSnapshot,
  marksOf,
  rankOf,
  rankOnceRun,
  settle,
  Tickets,
  toInbox,
  type Addressed,
  type Flow,
  type Notice,
  type Outgoing,
  type Run,
  type Snapshot,
} from '#flows';
import { archivedRanks, cancelledAmong, lockFlows, meetHosts, readClock, type Keys } from '#ledger';
import type { Sql } from '#state';
import { settleClaims } from '../commons/settle-claims.js';
import type { Gates } from '../gates.js';
import { stepOf } from '../step.js';
import { lookUpAnswers } from './answers.js';
import { debounceArrivals } from './debounces.js';
import type { Entry } from './entry.js';
import { save, type Saved } from './save.js';
import { takeTurns } from './turns.js';

export interface TransactionContext {
  sql: Sql;
  messages: Outgoing[];
  settings: Settings;
  gates: Gates;
  keys: Keys;
}

/** Loads the flows that a batch of inputs names, moves each through one transition, and stores them. */
export class Transaction {
  private readonly entries = new Map<string, Entry>();
  private nowMs = 0;

  constructor(private readonly context: TransactionContext) {}

  async run(inputs: readonly Addressed[]): Promise<Saved> {
    const { sql, messages, gates } = this.context;
    const stored = await lockFlows(sql, [...new Set(inputs.map(({ id }) => id))]);
    this.nowMs = await readClock(sql);
    const parked = new Map(stored.map((snapshot) => [snapshot.flow.id, snapshot]));
    const newcomers = await this.newcomers(inputs.filter(({ id, snapshot }) => snapshot && !parked.has(id)));
    const cancelled = await cancelledAmong(
      sql,
      [...newcomers.values()].flatMap(({ flow }) => flow.lineage?.ancestors ?? []),
    );

    const tickets = new Tickets();
    // Entries are made in the order of the inputs, which is the order in which they join lanes.
    for (const { id, input, snapshot: carried } of inputs) {
      const snapshot = parked.get(id) ?? newcomers.get(id);
      const entry = this.entries.get(id) ?? (snapshot && this.enter(snapshot, parked.has(id)));
      if (entry && carried) entry.brought = true;
      if (entry && input.kind === 'outcome' && gates.knowsHost(input.host)) tickets.collect(entry.step, input);
      if (entry) apply(entry.step, input);
      else if (input.kind === 'lease') {
        const { run, epoch, host } = input;
        messages.push(toInbox(host, { kind: 'abort', id, run, epoch, host } satisfies Notice));
      }
    }
    await debounceArrivals(sql, this.entries, (snapshot) => this.enter(snapshot, true), this.nowMs);
    const entries = [...this.entries.values()];
    for (const { flow, step, before } of entries) {
      if (!before && flow.lineage?.ancestors.some((id) => cancelled.has(id))) apply(step, { kind: 'cancel' });
    }
    await meetHosts(sql, [
      ...new Set(
        inputs.flatMap(({ input }) => (input.kind === 'lease' && !gates.knowsHost(input.host) ? [input.host] : [])),
      ),
    ]);
    await lookUpAnswers(sql, entries);
    for (const { step } of entries) settle(step);

    entries.push(...(await settleClaims(this.context, entries, (snapshot) => this.enter(snapshot, true))));
    const { hasTurn, successors } = await takeTurns(this.context, entries, this.nowMs);
    entries.push(...successors.map((snapshot) => this.enter(snapshot, true)));
    const closedGate = (flow: Flow, run: Run): string | undefined => gates.closedGate(flow, run);
    for (const { step } of entries) {
      advance(step, { hasTurn, closedGate });
      tickets.spend(step);
    }
    return save(this.context, entries, this.nowMs);
  }

  /** The flows that inputs bring along, less those which another copy has already taken to their end. */
  private async newcomers(inputs: readonly Addressed[]): Promise<Map<string, Snapshot>> {
    const ranks = await archivedRanks(
      this.context.sql,
      inputs.map(({ id }) => id),
    );
    const newcomers = new Map<string, Snapshot>();
    for (const { id, input, snapshot: encoded } of inputs) {
      if (newcomers.has(id)) continue;
      const snapshot = decodeSnapshot(encoded!);
      const rank = ranks.get(id) ?? -1;
      const isCurrent = input.kind === 'replay' ? rank === rankOf(snapshot.flow) : rank < rankOnceRun(snapshot.flow);
      if (isCurrent) newcomers.set(id, snapshot);
    }
    return newcomers;
  }

  private enter({ flow, payload }: Snapshot, isParked: boolean): Entry {
    const before = isParked ? { status: flow.status, generation: flow.generation, marks: marksOf(flow) } : undefined;
    const entry = { flow, payload, before, step: stepOf(flow, this.nowMs, this.context.settings) };
    flow.parked = true;
    this.entries.set(flow.id, entry);
    return entry;
  }
}
