import { IdMaker } from '#events';
import { decodeInput, toHandOver } from '#flows';
import { AgentQueue } from './agent-queue.js';
import { HandOvers } from './hand-overs.js';

function setUp() {
  const [started, givenBack] = [[], []];
  const agent = { info: { name: 'a' }, queue: new AgentQueue(1) };
  let hear;
  const host = {
    address: 'h.1',
    isRunning: () => false,
    takesWork: true,
    take: ([{ message }]) => started.push(message),
    platform: {
      bus: { listen: ({ onMessages }) => ((hear = onMessages), { ready: true }) },
      hint: ({ message }) => givenBack.push(decodeInput(message).input),
    },
  };
  const handOvers = new HandOvers(host as never);
  const notice = { id: new IdMaker().next(), run: 0, epoch: 3, host: 'h.1', priority: 'normal' };
  const ticket = () => handOvers.ticketFor(agent as never);
  const handOver = (ticket, host = 'h.1') =>
    hear('', [toHandOver('a', { ...notice, host, ticket } as never, 'the task').message]);
  return { agent, host, started, givenBack, ticket, handOver, handOvers, name: `${notice.id}.0.3` };
}

const RELEASED = { kind: 'outcome', run: 0, epoch: 3, host: 'h.1', result: { kind: 'released' } };

beforeEach(() => jest.spyOn(Math, 'random').mockReturnValue(0.5));
afterEach(() => jest.restoreAllMocks());

it('starts a run once, however often it is handed over', () => {
  const { started, givenBack, ticket, handOver } = setUp();
  const issued = ticket();
  handOver(issued);
  handOver(issued);
  expect([started, givenBack]).toMatchObject([['the task'], [RELEASED]]);
});

it.each([
  ['is draining', ({ host }) => (host.takesWork = false)],
  ['has heard that it is aborted', ({ handOvers, name }) => handOvers.refuse(name)],
  ['has other tasks waiting', ({ agent }) => agent.queue.add('low', {})],
  ['has no free slot', ({ agent }) => (agent.queue.add('low', {}), agent.queue.next())],
])('gives a run back if the host %s', (_name, change) => {
  const world = setUp();
  const issued = world.ticket();
  change(world);
  world.handOver(issued);
  expect([world.started, world.givenBack]).toMatchObject([[], [RELEASED]]);
});

it("ignores another host's, and waits for its own before it leaves", () => {
  const { started, ticket, handOver, handOvers } = setUp();
  const issued = ticket();
  handOver(issued, 'h.10');
  expect([started, handOvers.mayCome]).toEqual([[], true]);
  handOver(issued);
  expect([started, handOvers.mayCome]).toEqual([['the task'], false]);
});

it('issues no ticket that would jump the queue', () => {
  const { agent, ticket } = setUp();
  agent.queue.add('low', {});
  expect(ticket()).toBeUndefined();
});
