import { grantFor, keyOfRun, marksOf, recordOf } from '../index.js';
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

  it('goes to another after a failure of the agent, and ends with it once nobody is left', () => {
    const world = offered({ retry: { backoffBaseMs: 0 } });
    const error = { code: 'TOOL_FORBIDDEN', message: 'no', retryable: false };
    world.take(won(1, 'a'));
    world.take(world.outcome(0, { kind: 'failed', error }));
    expect(world.flow.runs[0]).toMatchObject({ attempts: 1, hold: { reason: 'bids' }, offer: { unfit: ['a'] } });
    world.take(decided(2, {}, undefined, true));
    expect(world.flow).toMatchObject({ status: 'dead', runs: [{ error }] });
    world.take({ kind: 'replay' });
    expect(world.flow.runs[0].offer.unfit).toBeUndefined();
  });

  it('waits for a paused tool once a winner has met it twice', () => {
    const world = offered();
    const holds = ['a', 'b', 'a'].map((agent, at) => {
      world.take(won(at + 1, agent));
      world.take(world.outcome(0, { kind: 'held', gate: 'tool:t' }));
      return world.flow.runs[0].hold.reason;
    });
    expect(holds).toEqual(['bids', 'bids', 'tool']);
    world.take({ kind: 'open', gate: 'tool:t' });
    expect(world.flow.runs[0]).toMatchObject({ agent: '', attempts: 0, hold: { reason: 'bids' } });
  });

  it('ignores a decision that comes after a cancellation', () => {
    const world = offered();
    world.take({ kind: 'cancel' });
    expect(world.take(won(1, 'a'))).toEqual([]);
    expect(marksOf(world.flow).size).toBe(0);
  });

  it('asks everyone again on a replay', () => {
    const world = offered({ budget: { maxWaitMs: 500 } });
    const fresh = marksOf(world.flow);
    world.take(decided(1, { a: 'declined' }));
    world.wake();
    world.take({ kind: 'replay' });
    expect(marksOf(world.flow)).toEqual(fresh);
  });

  it('waits no longer than its budget', () => {
    const world = offered({ budget: { maxWaitMs: 500 } });
    world.wake();
    expect(world.flow).toMatchObject({ status: 'dead', runs: [{ error: { code: 'BUDGET_EXCEEDED', stage: 'bids' } }] });
  });
});

it('adds nothing to the run or the grant of an event that names its agent', () => {
  const { flow } = new World();
  const fieldsOf = (value) => Object.keys(JSON.parse(JSON.stringify(value))).join(' ');
  expect(fieldsOf(flow.runs[0])).toBe('agent plan order state since attempts epoch');
  expect(fieldsOf(grantFor(flow, 0))).toBe('id agent run runKey epoch ownership');
  expect(marksOf(flow).size).toBe(0);
});
