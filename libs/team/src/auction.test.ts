import { Auction, Standings, withOutcome, type Candidate } from './index.js';

const WEIGHTS = { match: 0.3, load: 0.3, success: 0.3, resources: 0.1 };
const TERMS = { capabilities: ['sort'], weights: WEIGHTS, waitedMs: 0, isRetry: false };
const even = () => ({ match: 1, resources: 1 });
const favouring = (favourite) => (agent) => ({ match: agent === favourite ? 1 : 0.1, resources: 1 });
const idle = (...agents): Candidate[] => agents.map((agent) => ({ agent, capacity: 4, load: 0, held: 0 }));

function note(standings, agent, succeeded, times = 1) {
  for (let n = 0; n < times; n++) standings.change(agent, 'sort', (was) => withOutcome(was, succeeded, 10));
  return standings;
}

/** Awards tasks one after another, each ending before the next. */
function winners(count, agents, { standings = new Standings(), fit = even, succeeds = (_agent, _at) => true } = {}) {
  return Array.from({ length: count }, (_, at) => {
    const candidates = idle(...agents);
    const auction = new Auction(candidates, standings, TERMS);
    const { agent } = auction.award(auction.shortlist(fit, 5), fit);
    note(standings, agent, succeeds(agent, at));
    return agent;
  });
}

const shareOf = (agent, all) => all.filter((one) => one === agent).length / all.length;

describe('an auction', () => {
  it('weighs match, load, success and resources as it is told', () => {
    const standings = new Standings();
    standings.change('a', 'sort', (was) => ({ ...was, tasks: 9, successes: 7 }));
    const candidate = { agent: 'a', capacity: 4, load: 1, held: 1 };
    const weights = { match: 1000, load: 100, success: 10, resources: 1 };
    const score = new Auction([candidate], standings, { ...TERMS, weights }).score(candidate, () => ({
      match: 0.5,
      resources: 0.25,
    }));
    expect(score.willingness).toBe(500 + 75 + 8 + 0.25);
  });

  it('rotates ties, also among more agents than it may invite', () => {
    const agents = [...'abcdefgh'];
    expect(winners(16, agents)).toEqual([...agents, ...agents]);
  });

  it('gives a newcomer some work against five better agents', () => {
    const standings = new Standings();
    for (const agent of 'abcde') note(standings, agent, true, 30);
    const fit = (agent) => ({ match: agent === 'new' ? 0.1 : 1, resources: 1 });
    expect(shareOf('new', winners(30, [...'abcde', 'new'], { standings, fit }))).toBe(0.1);
  });

  it.each([0, 200])('gives an agent that keeps failing under a tenth, after %i successes', (successes) => {
    const standings = note(new Standings(), 'bad', true, successes);
    const all = winners(100, ['bad', 'good'], {
      standings,
      fit: favouring('bad'),
      succeeds: (agent) => agent !== 'bad',
    });
    expect(shareOf('bad', all)).toBeLessThan(0.1);
    expect(all.slice(50)).toContain('bad');
  });

  it('takes back an agent that has mended', () => {
    const all = winners(200, ['bad', 'good'], {
      fit: favouring('bad'),
      succeeds: (agent, at) => agent !== 'bad' || at > 30,
    });
    expect(shareOf('bad', all.slice(150))).toBeGreaterThan(0.8);
  });

  it('keeps tasks from a failing agent while the others are only busy, but not if it is alone', () => {
    const standings = note(new Standings(), 'bad', false, 3);
    const [bad, good] = idle('bad', 'good');
    expect(new Auction([bad, { ...good, load: 8 }], standings, TERMS).shortlist(even, 5)).toEqual([]);
    expect(new Auction([bad], standings, TERMS).award([bad], even)).toEqual({ agent: 'bad', why: 'best' });
  });

  it('lets an agent hold more of the tasks that it does quickly', () => {
    const [one] = idle('a');
    const roomAt = (runMs) => {
      const standings = new Standings();
      standings.change('a', 'sort', (was) => ({ ...was, tasks: 20, successes: 20, runMs: 20 * runMs }));
      return new Auction([one], standings, TERMS).roomOf(one);
    };
    expect([60_000, 250, 0].map(roomAt)).toEqual([8, 20, 32]);
  });

  it('trusts an unproven agent with more as tasks wait, up to two for each slot', () => {
    const [one] = idle('a');
    const roomAfter = (waitedMs) => new Auction([one], new Standings(), { ...TERMS, waitedMs }).roomOf(one);
    expect([0, 1000, 2000, 1e9].map(roomAfter)).toEqual([2, 4, 8, 8]);
  });
});
