import type { Random } from '../random.js';
import type { Job, JobKind } from './job.js';

const STREAM_LENGTH = 6;
/** Percent of all jobs. */
const SHARES: Record<JobKind, number> = {
  plain: 55,
  write: 24,
  ordered: 6,
  staged: 4,
  emit: 4,
  steps: 2,
  long: 1,
  spawn: 1,
  confirm: 1.5,
  budget: 1.5,
};
const DRAWS = (Object.entries(SHARES) as [JobKind, number][]).flatMap(([kind, share]) =>
  Array<JobKind>(kind === 'ordered' ? (2 * share) / STREAM_LENGTH : 2 * share).fill(kind),
);

/** The jobs of a run, each group to be sent in order. Every kind comes up in each round of 200 jobs. */
export function* mix(random: Random): Generator<Job[], never> {
  let count = 0;
  const make = (kind: JobKind, fields?: Partial<Job>): Job => ({ key: `job-${++count}`, kind, ...fields });
  for (;;) {
    for (const kind of random.shuffled(DRAWS)) {
      const tool = random.pick(['naive', 'header'] as const);
      if (kind === 'ordered') {
        const stream = `stream-${count}`;
        yield Array.from({ length: STREAM_LENGTH }, (_, seq) =>
          make(kind, { tool, stream, seq, flaky: random.chance(0.1) }),
        );
      } else if (kind === 'plain') yield [make(kind)];
      else if (kind === 'write') yield [make(kind, { tool, flaky: random.chance(0.03) })];
      else if (kind === 'steps') yield [make(kind, { tool, ms: random.between(100, 3000) })];
      else if (kind === 'long') yield [make(kind, { tool, ms: random.between(2000, 12_000) })];
      else if (kind === 'confirm') yield [make(kind, { tool: 'guarded', approve: random.chance(0.6) })];
      else yield [make(kind, { tool: kind === 'budget' ? 'header' : tool })];
    }
  }
}
