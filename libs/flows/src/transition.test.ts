import { MAX_RECOVERIES, needsLedger, platformEvent, recordOf, Signer, grantFor, subjectOf } from './index.js';
import { failure, START_MS, World } from './test/world.js';

describe('a transition', () => {
  it.each([
    ['L0', 'manual', [338, 675, 1350, 2700, 5400]],
    ['L1', 'dead', [225, 450, 900]],
    ['L2', 'dropped', [0]],
  ] as const)('retries %s with jittered pauses, and ends as %s', (level, status, pauses) => {
    const world = new World({ level });
    const seen = pauses.map(() => {
      const failedAt = world.nowMs;
      world.take(world.outcome(0, failure()));
      if (world.flow.status === 'waiting') world.wake();
      return world.nowMs - failedAt;
    });
    const effects = world.take(world.outcome(0, failure()));
    expect([seen, world.flow.status]).toEqual([pauses, status]);
    expect(effects.some(({ kind }) => kind === 'raise')).toBe(status === 'manual');
  });

  it('leaves a flow on the bus only while one task holds all of it', () => {
    const staged = new World({ targets: [{ agent: 'a' }, { agent: 'b', order: 2 }] });
    staged.take(staged.outcome(0, { kind: 'succeeded' }));
    expect(needsLedger(staged.flow)).toBe(false);
    staged.take(staged.outcome(1, failure()));
    expect(needsLedger(staged.flow)).toBe(true);
    expect(needsLedger(new World({ targets: [{ agent: 'a' }, { agent: 'b' }] }).flow)).toBe(true);
  });

  it('gives a lease to one host, and tells a second to abort', () => {
    const world = new World();
    const lease = (host: string) =>
      world.take({ kind: 'lease', run: 0, epoch: 1, host, startedAt: START_MS, ask: true });
    expect([lease('h.1'), lease('h.2'), lease('h.1')]).toMatchObject([
      [{ kind: 'start' }],
      [{ kind: 'abort', host: 'h.2' }],
      [{ kind: 'start' }],
    ]);
  });

  it('recovers a lost run for free, until it has been lost too often', () => {
    const world = new World();
    for (let lost = 1; lost <= MAX_RECOVERIES + 1; lost++) {
      expect(world.flow).toMatchObject({ status: 'running', runs: [{ attempts: 0, epoch: lost }] });
      world.take(
        { kind: 'lease', run: 0, epoch: lost, host: 'h.1', startedAt: START_MS },
        { kind: 'recover', host: 'h.1' },
      );
    }
    expect(world.flow).toMatchObject({ status: 'dead', runs: [{ error: { code: 'HOST_LOST' } }] });
  });

  it('stops retrying once the deadline is spent', () => {
    const world = new World({ budget: { deadlineMs: 100 } });
    world.take(world.outcome(0, failure(), { runMs: 100 }));
    expect(world.flow).toMatchObject({ status: 'dead', runs: [{ attempts: 1 }] });
  });

  it('adds up sleeps against maxWaitMs, and not the delay before delivery', () => {
    const world = new World({ budget: { maxWaitMs: 1000 } });
    const sleep = (key: string) => (
      world.take(world.outcome(0, { kind: 'suspended', waits: [{ kind: 'sleep', key, ms: 600 }] })),
      world.wake()
    );
    sleep('first');
    sleep('second');
    expect([world.flow.runs[0].error, world.nowMs]).toMatchObject([
      { budget: 'maxWaitMs', used: 1000, stage: 'sleep' },
      START_MS + 1000,
    ]);

    const delayed = new World(
      { budget: { maxWaitMs: 1000 } },
      { event: { ...world.flow.event, deliverAt: START_MS + 5000 } },
    );
    expect(delayed.wake()).toEqual([{ kind: 'dispatch', run: 0 }]);
  });

  it('keeps the beginning and end of a long timeline, and says how much is missing', () => {
    const world = new World();
    const spans = Array.from({ length: 700 }, (_, n) => ({
      kind: 'tool',
      name: `call ${n}`,
      startedAt: START_MS + n,
      endedAt: START_MS + n,
    }));
    world.take(world.outcome(0, { kind: 'succeeded' }, { spans }));
    const names = recordOf({ flow: world.flow, payload: '{}' }).timeline.map(({ name }) => name);
    expect(names).toEqual(expect.arrayContaining(['call 0', '203 spans left out', 'call 699']));
    expect(names.filter((name) => name.startsWith('call'))).toHaveLength(700 - 203);
  });

  it('fails a run whose output would make the flow too large to carry', () => {
    const world = new World({ targets: ['a', 'b', 'c', 'd', 'e'].map((agent, order) => ({ agent, order })) });
    for (let run = 0; run < 5; run++)
      world.take(world.outcome(run, { kind: 'succeeded', output: `"${'x'.repeat(1_000_000)}"` }));
    expect(world.flow.runs.map(({ error }) => error?.code)).toEqual([
      undefined,
      undefined,
      undefined,
      undefined,
      'RESULT_TOO_LARGE',
    ]);
  });
});

describe('a platform event', () => {
  it('is not raised about what follows from one of its own type', () => {
    const { flow } = new World();
    const raise = (platform: string[]) =>
      platformEvent(flow.id, { ...subjectOf(flow), platform }, { eventType: 'B', occasion: 0, payload: {} });
    expect([raise(['A']).length, raise(['A', 'B']).length]).toEqual([1, 0]);
  });
});

describe('a grant', () => {
  it('opens only unchanged, and under the key that sealed it', () => {
    const sealed = new Signer('one').seal(grantFor(new World().flow, 0));
    expect(new Signer('one').open(sealed)).toMatchObject({ agent: 'a', epoch: 1 });
    expect(new Signer('one').open(sealed.replace('"agent":"a"', '"agent":"b"'))).toBeUndefined();
    expect([new Signer('two').open(sealed), new Signer('one').open('')]).toEqual([undefined, undefined]);
  });
});
