import fc from 'fast-check';
import { budgetOf, chargesFor, handDown, iterationCharge, maxIterationsOf, rootAccountId } from './budget.js';

const LIMITS = [
  'deadlineMs',
  'maxWaitMs',
  'maxIterations',
  'maxToolCalls',
  'maxSubAgents',
  'maxDepth',
  'maxTokens',
  'maxCostUsd',
];
const limits = fc.record(Object.fromEntries(LIMITS.map((name) => [name, fc.integer({ min: 1, max: 1e9 })])), {
  requiredKeys: [],
});
const below = (parent, id, limits, depth = 'spawnDepth') =>
  budgetOf({ id, limits, inherited: handDown(parent, depth, parent.deadlineMs) });

/** What a run may do at most. */
const roomOf = (budget) => [
  budget.deadlineMs,
  budget.maxWaitMs,
  maxIterationsOf(budget),
  budget.spawnDepth.limit,
  budget.emitDepth.limit,
  ...['maxToolCalls', 'maxSubAgents', 'maxEmits', 'maxTokens', 'maxCostUsd'].map((name) =>
    Math.min(...chargesFor(budget, name, 1).map(({ limit }) => limit)),
  ),
];

it('gives no sub-agent more than its parent has, whatever it is offered', () => {
  fc.assert(
    fc.property(limits, fc.array(limits, { maxLength: 4 }), (route, offers) => {
      offers.reduce(
        (parent, offer, n) => {
          const child = below(parent, `child ${n}`, offer);
          roomOf(child).forEach((room, at) => expect(room).toBeLessThanOrEqual(roomOf(parent)[at]));
          return child;
        },
        budgetOf({ id: 'root', limits: route }),
      );
    }),
    { seed: 4 },
  );
});

it("lets an emitted event's route set its iterations, which no executor chooses", () => {
  expect(maxIterationsOf(below(budgetOf({ id: 'root' }), 'child', { maxIterations: 100 }, 'emitDepth'))).toBe(100);
});

it("charges a descendant's use to the root's account and its own", () => {
  const child = below(budgetOf({ id: 'root' }), 'child', { maxToolCalls: 5 });
  expect(chargesFor(child, 'maxToolCalls', 1)).toMatchObject([
    { counter: 'root:maxToolCalls', limit: 200 },
    { counter: 'child:maxToolCalls', limit: 5 },
  ]);
});

it('gives a replay fresh counters', () => {
  const countersOf = (terms) => [
    rootAccountId(terms),
    iterationCharge(terms, 'agent').counter,
    chargesFor(budgetOf(terms), 'maxToolCalls', 1)[0].counter,
  ];
  expect(new Set([...countersOf({ id: 'a' }), ...countersOf({ id: 'a', generation: 1 })]).size).toBe(6);
});
