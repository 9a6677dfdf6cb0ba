import type { IdMaker } from '#events';
import type { Flow } from './flow.js';
import { grantFor, type Signer } from './grant.js';
import {
  decodeAccepted,
  encodeAccepted,
  encodeSnapshot,
  encodeTask,
  toAll,
  toHandOver,
  toInbox,
  toLedger,
  type Notice,
  type Outgoing,
  type Snapshot,
} from './messages.js';
import { platformEvent, subjectOf } from './platform-events.js';
import { taskTopics } from './topics.js';
import type { Effect } from './transition.js';

/** The messages that carry out an effect. `encoded` is the snapshot's text, where the caller already has it. */
export function messagesFor(
  effect: Effect,
  snapshot: Snapshot,
  { signer, ids }: { signer: Signer; ids: IdMaker },
  encoded?: string,
  returnKey?: string,
): Outgoing[] {
  const { flow, payload } = snapshot;
  switch (effect.kind) {
    case 'dispatch':
    case 'hand-over': {
      const carried = encoded ?? encodeSnapshot({ flow: withoutHistory(flow), payload });
      const message = encodeTask(effect.run, signer.seal(grantFor(flow, effect.run)), carried, returnKey);
      const { agent, epoch, host, handedOver } = flow.runs[effect.run]!;
      const { priority } = flow.event;
      if (effect.kind === 'dispatch') return [{ topic: taskTopics(agent)[priority], message, key: flow.id }];
      // A later step of the same transition may have taken the run back.
      if (!host || !handedOver) return [];
      return [
        toHandOver(agent, { id: flow.id, run: effect.run, epoch, host, ticket: handedOver.ticket, priority }, message),
      ];
    }
    case 'start':
    case 'abort':
      return [toInbox(effect.host, { ...effect, id: flow.id } satisfies Notice)];
    case 'notify':
      return [toInbox(effect.address, { kind: 'settled' } satisfies Notice, encoded ?? encodeSnapshot(snapshot))];
    case 'launch': {
      const child = decodeAccepted(effect.message);
      return [encodeAccepted(child.accepted, child.payload)];
    }
    case 'tell':
      return [toLedger({ id: effect.id, input: effect.input })];
    case 'raise':
      return platformEvent(ids.next(), subjectOf(flow), { ...effect, occasion: flow.generation ?? 0 });
    case 'cancelled':
      return [toAll({ kind: 'cancelled', id: flow.id })];
    case 'decided':
    case 'award-ended':
      return [];
  }
}

/** The ledger keeps a parked flow's timeline, so its tasks need not carry it. */
function withoutHistory(flow: Flow): Flow {
  return flow.parked ? { ...flow, timeline: [] } : flow;
}
