import { Runtime } from '#runtime';
import { Mask } from '#telemetry';
import { Bidder } from './bidder.js';
import { Channel } from './channel.js';

const never = () => new Promise(() => undefined);

/** The reply to one invitation, for an agent whose thread takes that long to load. */
async function answers(loadMs, bid) {
  const channel = new Channel();
  const runtime = new Runtime(new Map([['a', { name: 'a', bid }]]) as never, (messages) => channel.receive(messages));
  setTimeout(() => channel.connect((messages) => runtime.receive(messages)), loadMs);
  let invite, reply;
  new Bidder({
    takesWork: true,
    watch: () => undefined,
    agents: new Map([['a', { info: { name: 'a' }, runner: channel }]]),
    platform: {
      mask: new Mask([]),
      inbox: { open: (receive) => (invite = receive) },
      inBackground: () => undefined,
      hint: ({ message }) => (reply = JSON.parse(message.slice(message.indexOf('{')))),
    },
  } as never);
  invite({ round: 'r', agent: 'a', replyTo: 'router', limitMs: 2000, tasks: [{ event: {}, payload: '{}' }] });
  await jest.advanceTimersByTimeAsync(2000);
  return reply.answers;
}

describe('a bid', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it('is silent where the hook had its time and let it run out', async () => {
    expect(await answers(100, never)).toEqual([null]);
  });

  it.each([1500, 3000])('is put off where the time went on loading the thread, for %i ms', async (loadMs) => {
    expect(await answers(loadMs, never)).toBe('away');
  });

  it('counts where the hook still answers in time', async () => {
    expect(await answers(1500, () => true)).toEqual([{ accept: true }]);
  });
});
