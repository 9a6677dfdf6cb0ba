import { availabilityOf, isCapable, matchOf, membersOf, NO_STANDING, withOutcome } from './index.js';

const presence = (agent, profile, inbox = 'h.1') => ({ agent, profile, concurrency: 2, inbox, running: 1 });
const members = membersOf([
  { presence: presence('other', { capabilities: ['a'] }), live: false },
  {
    presence: presence('owner', { capabilities: ['a', 'b'], ownedResources: ['/docs/'], preferredTasks: ['b'] }),
    live: true,
  },
]);
const [other, owner] = members;

describe('how an agent fits a task', () => {
  it('adds up live hosts only', () => {
    const heard = ['h.1', 'h.2', 'h.3'].map((inbox) => ({ presence: presence('a', {}, inbox), live: inbox !== 'h.3' }));
    expect(membersOf(heard)).toMatchObject([{ inboxes: ['h.1', 'h.2'], concurrency: 4, running: 2 }]);
  });

  it('needs every capability, and an event type that the agent supports', () => {
    expect(members.map((member) => isCapable(member, { capabilities: ['a', 'b'] }))).toEqual([false, true]);
    expect(isCapable({ ...owner, eventTypes: ['X'] }, { capabilities: ['a'] }, 'Y')).toBe(false);
  });

  it('matches best what it prefers and does in the time expected', () => {
    const slow = withOutcome(NO_STANDING, true, 400);
    expect(matchOf(owner, { capabilities: ['a'] }, 'X', slow)).toBe(0.75);
    expect(matchOf(owner, { capabilities: ['b'] }, 'X', slow)).toBe(1);
    expect(matchOf(owner, { capabilities: ['b'], expectedMs: 100 }, 'X', slow)).toBe(0.25);
  });

  it.each([
    ['docs/a', [], 1, 0.5],
    ['docs2/a', [], 1, 1],
    ['docs/a', ['owner'], 0.5, 0],
    ['docs/a', ['third'], 0, 0],
  ])('finds %s, held by %j, open to its owner by %d and to another by %d', (resource, holders, ...expected) => {
    const state = () => ({ free: holders.length > 0 ? 0 : 1, holders });
    const need = { capabilities: ['a'], resources: [resource] };
    expect([owner, other].map((member) => availabilityOf(member, need, members, state))).toEqual(expected);
  });
});
