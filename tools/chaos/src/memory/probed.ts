import { readFileSync, rmSync, mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { built } from '../load/project.js';
import { Stage, type Member } from '../stage/stage.js';
import { totalsOf, type Sample } from './samples.js';

export type MemoryOf = (member: Member) => ReturnType<typeof totalsOf>;

/** A stage on which every thread reports its memory, after a full collection if `collect` is set. */
export async function withProbes<T>(
  { everyMs, collect }: { everyMs: number; collect: boolean },
  use: (stage: Stage, memoryOf: MemoryOf) => Promise<T>,
): Promise<T> {
  const dir = mkdtempSync(join(tmpdir(), 'reach-memory-'));
  const file = join(dir, 'samples.ndjson');
  writeFileSync(file, '');
  const env = {
    NODE_OPTIONS: `--require ${JSON.stringify(built('memory/probe.cjs'))}`,
    PROBE_FILE: file,
    PROBE_EVERY_MS: String(everyMs),
  };
  const memoryOf: MemoryOf = ({ pid }) => {
    const lines = readFileSync(file, 'utf8').split('\n').slice(0, -1);
    return totalsOf(
      lines.map((line) => JSON.parse(line) as Sample),
      pid,
    );
  };
  try {
    const nodeArgs = collect ? ['--expose-gc'] : [];
    return await Stage.with({ brokers: 1, nodeArgs, envOf: () => env }, (stage) => use(stage, memoryOf));
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
