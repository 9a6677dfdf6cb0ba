import fc from 'fast-check';
import { maxAttemptsOf } from '#budgets';
import { hasEnded } from '#events';
import { isDeadLetter, isOpen, rankOf, type Flow, type Input, type Result } from './index.js';
import { failure, World } from './test/world.js';

const route = fc.record({
  targets: fc.array(
    fc.record({
      agent: fc.constantFrom('a', 'b', 'c'),
      order: fc.nat(2),
      mode: fc.constantFrom('sync', 'sync', 'async'),
    }),
    { minLength: 1, maxLength: 4 },
  ),
  level: fc.constantFrom('L0', 'L1', 'L2'),
});

const result = fc.constantFrom<Result>(
  { kind: 'succeeded', output: '1' },
  { kind: 'succeeded', output: '2' },
  failure(),
  failure(),
  failure(false),
  { ...failure(false), manual: true } as Result,
  { kind: 'suspended', waits: [{ kind: 'sleep', key: 'nap', ms: 50 }] },
  { kind: 'held', gate: 'tool:t' },
  { kind: 'released' },
  { kind: 'released', suspect: true },
);

/** What hosts, operators and the bus do next. Indices are taken modulo what there is. */
const move = fc.oneof(
  {
    weight: 6,
    arbitrary: fc.record({
      do: fc.constant('execute'),
      task: fc.nat(),
      host: fc.constantFrom('h.1', 'h.2'),
      leased: fc.boolean(),
      result,
    }),
  },
  {
    weight: 10,
    arbitrary: fc.record({
      do: fc.constantFrom('deliver', 'deliver', 'repeat', 'drop'),
      picks: fc.array(fc.nat(), { minLength: 1, maxLength: 3 }),
    }),
  },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('wait'), ms: fc.nat(2000) }) },
  {
    weight: 2,
    arbitrary: fc.record({
      do: fc.constant('post'),
      input: fc.constantFrom<Input>(
        { kind: 'recover', host: 'h.1' },
        { kind: 'open', gate: 'tool:t' },
        { kind: 'admit' },
        { kind: 'replay' },
        { kind: 'cancel' },
        { kind: 'discard' },
      ),
    }),
  },
);

/** Plays the moves, checking after each transition. Any task ever dispatched may be executed, any number of times. */
function play(world: World, moves, check: (before: Flow, inputs: Input[], dispatched: number[]) => void) {
  const tasks = world.effects.flatMap((effect) => (effect.kind === 'dispatch' ? [{ run: effect.run, epoch: 1 }] : []));
  const inFlight: Input[] = [];
  const transition = (inputs: Input[]) => {
    const before = world.flow;
    const dispatched = world.take(...inputs).flatMap((effect) => (effect.kind === 'dispatch' ? effect.run : []));
    tasks.push(...dispatched.map((run) => ({ run, epoch: world.flow.runs[run].epoch })));
    check(before, inputs, dispatched);
  };
  for (const next of moves) {
    if (next.do === 'execute') {
      const { run, epoch } = tasks.at(-1 - (next.task % Math.min(tasks.length, 3)))!;
      if (next.leased) inFlight.push({ kind: 'lease', run, epoch, host: next.host, startedAt: world.nowMs });
      inFlight.push(world.outcome(run, next.result, { epoch, host: next.host }));
    } else if (next.do === 'post') inFlight.push(next.input);
    else if (next.do === 'wait') {
      world.nowMs += next.ms;
      transition([{ kind: 'tick' }]);
    } else {
      const picked = next.picks.flatMap((pick) =>
        next.do === 'repeat'
          ? inFlight.slice(pick % inFlight.length).slice(0, 1)
          : inFlight.splice(pick % inFlight.length, 1),
      );
      if (next.do !== 'drop') transition(picked);
    }
  }
}

const holds = (property: (world: World, moves) => void) =>
  fc.assert(
    fc.property(route, fc.array(move, { maxLength: 80, size: 'max' }), (config, moves) =>
      property(new World(config, { notify: 'g.1' }), moves),
    ),
    { seed: 20270102, numRuns: 200 },
  );

describe('a flow, whatever is reordered, repeated or dropped', () => {
  it('never moves backwards, and stays ended unless an operator reopens it', () => {
    holds((world, moves) =>
      play(world, moves, (before, inputs) => {
        const after = world.flow;
        expect(rankOf(after)).toBeGreaterThan(rankOf(before));
        const reopened = isDeadLetter(before) && inputs.some(({ kind }) => kind === 'replay' || kind === 'discard');
        if (hasEnded(before.status) && !reopened) expect({ ...after, version: 0 }).toEqual({ ...before, version: 0 });
        before.runs.forEach((run, index) => {
          expect(after.runs[index].epoch).toBeGreaterThanOrEqual(run.epoch);
          if (run.state === 'succeeded') expect(after.runs[index]).toEqual(run);
        });
      }),
    );
  });

  it('dispatches a run only after the sync targets before it, and within its attempts', () => {
    holds((world, moves) =>
      play(world, moves, (_before, _inputs, dispatched) => {
        const { runs, plans } = world.flow;
        for (const run of dispatched.map((index) => runs[index])) {
          expect(run.attempts).toBeLessThan(maxAttemptsOf(plans[0]));
          expect(
            runs.filter((earlier) => !earlier.async && earlier.order < run.order && earlier.state !== 'succeeded'),
          ).toEqual([]);
        }
      }),
    );
  });

  it('spends an attempt only on an outcome of the current dispatch, and once', () => {
    holds((world, moves) =>
      play(world, moves, (before, inputs) =>
        before.runs.forEach(({ attempts, epoch }, index) => {
          const counts = inputs.some(
            (input) =>
              input.kind === 'outcome' &&
              input.run === index &&
              input.epoch === epoch &&
              /succeeded|failed/.test(input.result.kind),
          );
          expect(world.flow.runs[index].attempts).toBeLessThanOrEqual(attempts + Number(counts));
        }),
      ),
    );
  });

  it('is never stuck: timers and working hosts end it, and a waiter is told once', () => {
    holds((world, moves) => {
      play(world, moves, () => expect(hasEnded(world.flow.status)).toBe(!world.flow.runs.some(isOpen)));
      expect(world.finish()).toBe(true);
      expect(world.effects.filter(({ kind }) => kind === 'notify')).toHaveLength(1);
    });
  });
});
