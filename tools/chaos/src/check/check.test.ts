import { check } from './check.js';

const T = 1_000_000;
const write = (fields = {}) => ({
  key: 'a',
  part: 'only',
  tool: 'naive',
  replica: 'tool-proxy-1',
  at: T,
  answeredAt: T + 5,
  receipt: 1,
  applied: true,
  ...fields,
});
const record = (fields = {}) => ({ eventId: 'e1', isRoot: true, status: 'succeeded', acceptedAt: T - 100, ...fields });
const one = (job = {}, fields = {}) => ({
  job: { key: 'a', kind: 'write', tool: 'naive', ...job },
  begunAt: 0,
  acknowledged: ['e1'],
  writes: [write()],
  records: [record()],
  ...fields,
});
const broken = (cases, faults = []) =>
  check({ cases: new Map(cases.map((each) => [each.job.key, each])), faults }).violations.map(({ rule }) => rule);

const copy = record({ eventId: 'e2', status: 'duplicate' });
const stopped = [record({ status: 'dead', code: 'BUDGET_EXCEEDED' })];
const calls = (count) => Array.from({ length: count }, (_, n) => write({ part: `call-${n}` }));
const stages = (after) => [write({ part: 'first' }), write({ part: 'second', receipt: 2, after })];
const confirmed = (fields) =>
  one({ kind: 'confirm', approve: true }, { writes: [write({ tool: 'guarded' })], ...fields });
const stream = (...receipts) =>
  receipts.map((receipt, seq) =>
    one({ key: `s${seq}`, kind: 'ordered', stream: 's', seq }, { writes: [write({ receipt })] }),
  );

describe('the checker', () => {
  it.each([
    ['a write and its duplicate', [one({}, { acknowledged: ['e1', 'e2'], records: [record(), copy] })]],
    ['a write that the downstream recognised', [one({}, { writes: [write(), write({ applied: false })] })]],
    ['a plain event', [one({ kind: 'plain' }, { writes: [], records: [record({ output: 'a' })] })]],
    ['a stream in order', stream(1, 2, 5)],
    ['steps in order', [one({ kind: 'steps' }, { writes: stages(1) })]],
    ['an approved write', [confirmed({ approvedAt: T - 1 })]],
    ['a rejected write', [one({ kind: 'confirm', approve: false }, { writes: [] })]],
    ['a budget stop', [one({ kind: 'budget' }, { writes: calls(3), records: stopped })]],
  ])('passes %s', (_name, cases) => expect(broken(cases)).toEqual([]));

  it.each([
    ['lost', 'an acknowledged id with no record', [one({}, { acknowledged: ['e1', 'e2'] })]],
    ['lost', 'a success with no write', [one({}, { writes: [] })]],
    ['lost', "a sub-agent's missing write", [one({ kind: 'spawn' }, { writes: [write({ part: 'left' })] })]],
    ['lost', 'duplicates with no original', [one({}, { acknowledged: ['e2'], records: [copy] })]],
    ['lost', 'a dead letter', [one({}, { records: [record({ status: 'dead', code: 'TIMEOUT' })] })]],
    ['lost', "another event's output", [one({ kind: 'plain' }, { writes: [], records: [record({ output: 'b' })] })]],
    ['lost', 'a budget that stopped nothing', [one({ kind: 'budget' }, { writes: calls(3) })]],
    ['repeated', 'a write applied twice', [one({}, { writes: [write(), write({ receipt: 2 })] })]],
    ['outOfOrder', 'an overtaking in a stream', stream(1, 5, 2)],
    ['outOfOrder', 'a step that did not see the one before', [one({ kind: 'steps' }, { writes: stages(9) })]],
    ['stuck', 'an open event', [one({}, { records: [record({ status: 'waiting' })] })]],
    ['stuck', 'an open child', [one({}, { records: [record(), record({ eventId: 'c', status: 'running' })] })]],
    ['unapproved', 'a write that nobody approved', [confirmed({})]],
    ['unapproved', 'a write before its approval', [confirmed({ approvedAt: T + 1 })]],
    ['overBudget', 'one call too many', [one({ kind: 'budget' }, { writes: calls(4), records: stopped })]],
  ])('reports as %s %s', (rule, _name, cases) => expect(broken(cases)).toEqual([rule]));
});

describe('a manual entry', () => {
  const unknown = { tool: 'naive', part: 'only', startedAt: T, at: T + 20_000, inherited: true };
  const manual = (writes, fields = {}) =>
    one({}, { writes, records: [record({ status: 'manual', code: 'OUTCOME_UNKNOWN', unknown, ...fields })] });
  const fault = (action, target, from, to, victim = undefined) => ({
    action,
    target,
    from: T + from,
    to: T + to,
    victim,
  });
  const proxy = (action, from, victim = 'tool-proxy-1') => fault(action, 'tool-proxy', from, from + 15_000, victim);
  const sent = manual([write()]);

  it.each([
    ['the downstream hung on that write', manual([write({ trouble: 'hang', answeredAt: undefined })]), []],
    ['its own proxy was killed just then', sent, [proxy('kill', 50)]],
    ['its own proxy was paused just then', sent, [proxy('pause', 50)]],
    ['its connection was cut', sent, [fault('cut', 'downstream', 3, 900)]],
    ['its proxy died waiting for the ledger', sent, [fault('cut', 'postgres', 1, 4000), proxy('kill', 6000)]],
    ['the ledger was away until the intent lapsed', sent, [fault('stall', 'postgres', 1, 19_000)]],
    ['it never arrived and a proxy was killed', manual([]), [proxy('kill', 0)]],
    ['it arrived late from a paused proxy', manual([write({ at: T + 21_000 })]), [proxy('pause', 6000)]],
  ])('is explained when %s', (_name, each, faults) => expect(broken([each], faults)).toEqual([]));

  it.each([
    ['no fault', sent, []],
    ['the death of the other proxy', sent, [proxy('kill', 50, 'tool-proxy-2')]],
    ['the death of its proxy long after', sent, [proxy('kill', 10_000)]],
    ['a drain of its proxy', sent, [proxy('drain', 50)]],
    ['a cut that was mended before', sent, [fault('cut', 'downstream', -5000, -2000)]],
    ['a slow answer that came in time', manual([write({ trouble: 'slow', answeredAt: T + 3000 })]), []],
    ['a short absence of the ledger', sent, [fault('cut', 'postgres', 1, 500)]],
    ['faults elsewhere', sent, ['kafka', 'redis', 'router', 'executor-host'].map((at) => fault('kill', at, 1, 9000))],
    [
      'a kill, if its own proxy lived to report it',
      manual([], { unknown: { ...unknown, inherited: false } }),
      [proxy('kill', 50)],
    ],
    ['a kill before it was accepted', manual([]), [proxy('kill', -1000)]],
    ['any fault, if it diverged', manual([write()], { code: 'REPLAY_DIVERGED' }), [proxy('kill', 50)]],
    [
      'any fault, if sending again was safe',
      manual([write()], { unknown: { ...unknown, tool: 'header' } }),
      [proxy('kill', 50)],
    ],
  ])('is not explained by %s', (_name, each, faults) => expect(broken([each], faults)).toEqual(['unexplained']));
});
