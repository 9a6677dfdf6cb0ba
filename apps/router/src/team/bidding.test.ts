import { toBids } from '#flows';
import { Bidding } from './bidding.js';

const member = { agent: 'a', inboxes: ['host.1'] } as never;

function setUp() {
  const invitations = [];
  let deliver;
  const bidding = new Bidding({
    settings: { team: { bidMs: 2000 } },
    hint: ({ message }) =>
      invitations.push(JSON.parse(message.slice(message.indexOf('{'), message.lastIndexOf('}') + 1))),
    bus: { listen: ({ onMessages }) => ((deliver = onMessages), { ready: true }) },
  } as never);
  bidding.listen();
  const reply = (answers) => {
    const { round, agent, replyTo } = invitations.at(-1);
    deliver('bids', [toBids(replyTo, { round, agent, answers }).message]);
  };
  const hold = async (during = () => undefined) => {
    const gathered = bidding.gather([member], () => ({ needsTools: false }));
    during();
    await jest.advanceTimersByTimeAsync(2000);
    return [...(await gathered).unreached];
  };
  return { reply, hold };
}

describe('a bidder that gives no answer', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it('was reached if its host says that the hook ran out of time', async () => {
    const { reply, hold } = setUp();
    expect(await hold(() => reply([null]))).toEqual([]);
  });

  it('counts as unreached until a late reply shows that its host is there', async () => {
    const { reply, hold } = setUp();
    expect([await hold(), await hold()]).toEqual([['a'], ['a']]);
    reply([null]);
    expect([await hold(), await hold()]).toEqual([[], ['a']]);
  });
});
