import { judgeIntent, WAIVED } from './journal.js';

const ownership = { key: 'order-1', id: 'a', eventId: 'a', windowFrom: 1000, windowMs: 100 };
const write = { scope: 'a', key: 'k', eventId: 'a', runKey: 'agent', toolId: 't' };
const earlier = (state, more = {}) => ({ ...write, execution: 'first', sender: 'old', state, leaseEndsAt: 0, ...more });
const judge = ({ recorded, siblings = recorded ? [recorded] : [], owner, fenced = false, ...intent } = {}) =>
  judgeIntent(
    { ...write, execution: 'second', sender: 'new', ownership, issued: ['k'], repeatable: false, ...intent },
    { nowMs: 50, fenced, owner: { ...ownership, unfinished: false, ...owner }, recorded, siblings },
  ).kind;

it.each([
  ['done', {}, 'recorded', 'recorded'],
  ['sending', { leaseEndsAt: 51 }, 'in-flight', 'in-flight'],
  ['sending', { leaseEndsAt: 50 }, 'unknown', 'send'],
  ['sending', { leaseEndsAt: 51, sender: 'new' }, 'send', 'send'],
  ['unknown', {}, 'unknown', 'send'],
  ['failed', {}, 'send', 'send'],
  ['cleared', {}, 'send', 'send'],
])('after a sending that is %s %j: %s, or %s if repeatable', (state, more, ...verdicts) => {
  expect([false, true].map((repeatable) => judge({ recorded: earlier(state, more), repeatable }))).toEqual(verdicts);
});

it('sends nothing for a run that has moved on', () => {
  expect(judge({ fenced: true })).toBe('fenced');
});

it("makes an event a duplicate within another's window or while that one is unfinished, unless it has written", () => {
  const owners = [{ windowFrom: 901 }, { windowFrom: 900 }, { windowFrom: 0, unfinished: true }];
  expect(owners.map((owner) => judge({ owner: { id: 'b', ...owner } }))).toEqual(['duplicate', 'send', 'duplicate']);
  expect(judge({ owner: { id: 'b' }, recorded: earlier('done') })).toBe('recorded');
});

it.each([
  ['done', {}, {}, 'diverged'],
  ['unknown', {}, { repeatable: true }, 'diverged'],
  ['done', {}, { issued: ['other', 'k'] }, 'send'],
  ['done', {}, { issued: undefined }, 'send'],
  ['failed', {}, {}, 'send'],
  ['done', { toolId: 'u' }, {}, 'send'],
  ['done', { runKey: 'peer' }, {}, 'send'],
  ['done', { execution: 'second' }, {}, 'send'],
  ['done', { execution: WAIVED }, {}, 'send'],
])('beside another write that is %s %j, a new one %j: %s', (state, more, intent, verdict) => {
  expect(judge({ siblings: [earlier(state, { key: 'other', ...more })], ...intent })).toBe(verdict);
});
