import { IdMaker } from '#events';
import { decodeMail, decodeTask, messagesFor, Signer, TICKET_LIFE_MS, Tickets, wakeAtOf } from '../index.js';
import { START_MS, World } from '../test/world.js';

const inLane = { concurrency: { limit: 1 } };
const stepOf = ({ flow, nowMs, effects }: World) => ({ flow, nowMs, effects, random: 0, maxRetryAfterMs: 0 });

function ticketFrom(ageMs = 0, host = 'h.1') {
  const [tickets, before] = [new Tickets(), new World(inLane)];
  before.take({ kind: 'lease', run: 0, epoch: 1, host: 'h.1', startedAt: START_MS });
  const outcome = before.outcome(0, { kind: 'succeeded' }, { host, ticket: 7, endedAt: START_MS - ageMs });
  tickets.collect(stepOf(before), outcome as never);
  return tickets;
}

function next(route: object = inLane, tickets = ticketFrom()) {
  const world = new World(route);
  tickets.spend(stepOf(world));
  return world;
}

describe('a ticket', () => {
  it("leases one run to its host, and sends the task where only the agent's hosts can read", () => {
    const tickets = ticketFrom();
    const [{ flow, effects }, second] = [next(inLane, tickets), next(inLane, tickets)];
    expect([flow.runs[0], second.flow.runs[0]]).toMatchObject([{ state: 'running', host: 'h.1' }, { state: 'queued' }]);
    const keys = { signer: new Signer('key'), ids: new IdMaker() };
    const [{ topic, message }, ...more] = effects.flatMap((one) => messagesFor(one, { flow, payload: '{}' }, keys));
    const { head, body: task } = decodeMail(message);
    expect([topic.name, more]).toEqual(['tasks.a.handed', []]);
    expect(head).toMatchObject({ host: 'h.1', id: flow.id, epoch: 1, ticket: 7 });
    expect(decodeTask(task).flow.id).toBe(flow.id);
  });

  it.each([
    ['a run in no lane', {}, 0],
    ["another agent's run", { ...inLane, targets: [{ agent: 'b' }] }, 0],
    ['anything once it is old', inLane, 2000],
  ])('is not spent on %s', (_name, route, ageMs) => {
    expect(next(route, ticketFrom(ageMs)).effects).toEqual([{ kind: 'dispatch', run: 0 }]);
  });

  it('is worth nothing from a host that did not have the run', () => {
    expect(next(inLane, ticketFrom(0, 'other.1')).effects).toEqual([{ kind: 'dispatch', run: 0 }]);
  });
});

describe('a run that was handed over', () => {
  it('is handed over again until its host speaks of it', () => {
    const world = next();
    expect([world.wake(), world.nowMs]).toEqual([[{ kind: 'hand-over', run: 0 }], START_MS + TICKET_LIFE_MS]);
    world.take({ kind: 'lease', run: 0, epoch: 1, host: 'h.1', startedAt: START_MS });
    expect(wakeAtOf(world.flow)).toBeUndefined();
  });

  it('queues like any other once it is given back, with no attempt spent', () => {
    const world = next();
    expect(world.take(world.outcome(0, { kind: 'released' }))).toEqual([{ kind: 'dispatch', run: 0 }]);
    expect(world.flow.runs[0]).toMatchObject({ state: 'queued', epoch: 2, attempts: 0, handedOver: undefined });
  });
});
