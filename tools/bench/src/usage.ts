import { readdirSync, readFileSync } from 'node:fs';
import { mapValues, type ByProcess } from './stats.js';

/** Process ids by the name under which they are reported. Each stands for its descendants too. */
export type Processes = Record<string, number[]>;

/** Linux reports CPU time in hundredths of a second, whatever the kernel's own tick. */
const TICK_US = 10_000;

/** Empty for a process that has just ended. */
function read(pid: number, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes((error as NodeJS.ErrnoException).code!)) return '';
    throw error;
  }
}

/** The fields of proc_pid_stat(5) from the third on. */
function stat(pid: number): number[] {
  const text = read(pid, 'stat');
  return text
    .slice(text.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
}

function sumOverTrees(processes: Processes, valueOf: (pid: number) => number): ByProcess {
  const parents = readdirSync('/proc')
    .map(Number)
    .filter(Boolean)
    .map((pid) => ({ pid, parent: stat(pid)[1] }));
  const childrenOf = (root: number): number[] => parents.filter(({ parent }) => parent === root).map(({ pid }) => pid);
  const sum = (pids: number[]): number => pids.reduce((all, pid) => all + valueOf(pid) + sum(childrenOf(pid)), 0);
  return mapValues(processes, sum);
}

/** User and system time so far, with that of children that have ended. */
export function cpuUs(processes: Processes): ByProcess {
  return sumOverTrees(processes, (pid) =>
    stat(pid)
      .slice(11, 15)
      .reduce((sum, ticks) => sum + ticks * TICK_US, 0),
  );
}

/** Shared pages are split between the processes that map them, so these figures can be added up. */
export function pssMb(processes: Processes): ByProcess {
  return sumOverTrees(processes, (pid) => Number(/^Pss: +(\d+)/m.exec(read(pid, 'smaps_rollup'))?.[1] ?? 0) / 1024);
}
