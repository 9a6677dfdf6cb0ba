import { keyOfRun, marksOf, recordOf } from '../index.js';
import { failure, World } from '../test/world.js';

const offered = (route = {}) => new World({ targets: [{ capability: 'sort' }], ...route });
const runsOf = ({ flow }) => recordOf({ flow, payload: '{}' }).runs.map(({ agent, status }) => `${agent} ${status}`);

function decided(offer, answers, winner?, isLast = false) {
  const bids = Object.entries(answers).map(([agent, answer]) => ({ agent, answer }));
  const decision = { round: 'r', tasks: 1, startedAt: 0, bids, award: winner && { agent: winner, why: 'best' } };
  return { kind: 'decided', run: 0, offer, decision, isLast } as never;
}

const won = (offer, agent) => decided(offer, { [agent]: 'accepted' }, agent);

describe('a task on offer', () => {
  it('is awarded once, however many rounds decide on it and however late', () => {
    const world = offered({ retry: { backoffBaseMs: 0 } });
    world.take(won(1, 'a'), won(1, 'b'));
    world.take(won(1, 'c'));
    world.take(world.outcome(0, failure()));
    world.take(won(1, 'd'));
    expect(world.effects.filter(({ kind }) => kind === 'dispatch')).toHaveLength(1);
    expect(runsOf(world)).toEqual(['a failed', ' waiting']);
  });

  it('spends an attempt only once every candidate has passed', () => {
    const world = offered({ retry: { maxAttempts: 1 } });
    const before = marksOf(world.flow);
    world.take(decided(1, { a: 'declined', b: 'silent' }));
    expect(world.flow.runs[0]).toMatchObject({ attempts: 0, offer: { passed: ['a', 'b'] } });
    expect(marksOf(world.flow)).not.toEqual(before);
    world.take(decided(2, { c: 'declined' }, undefined, true));
    expect(world.flow).toMatchObject({ status: 'dead', runs: [{ error: { code: 'NO_TAKER' } }] });
  });

  it('keeps its key from one winner to the next, and ignores the outcome of one that was lost', () => {
    const world = offered();
    world.take(won(1, 'a'));
    const [key, late] = [keyOfRun(world.flow.runs[0]), world.outcome(0, { kind: 'succeeded' })];
    world.take({ kind: 'absent', agent: 'a' });
    world.take(won(2, 'b'));
    world.take(late);
    expect(runsOf(world)).toEqual(['a lost', 'b queued']);
    expect(keyOfRun(world.flow.runs[0])).toBe(key);
  });

  it('puts an ending on the record once, also if the dead letter is then replayed', () => {
    const world = offered();
    world.take(won(1, 'a'));
    world.take(world.outcome(0, failure(false)));
    world.take({ kind: 'replay' });
    expect(world.effects.filter(({ kind }) => kind === 'award-ended')).toMatchObject([{ agent: 'a', status: 'dead' }]);
  });

  it('waits no longer than its budget', () => {
    const world = offered({ budget: { maxWaitMs: 500 } });
    world.wake();
    expect(world.flow).toMatchObject({ status: 'dead', runs: [{ error: { code: 'BUDGET_EXCEEDED', stage: 'bids' } }] });
  });
});
