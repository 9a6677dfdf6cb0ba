/** Runs `work` once however often it is asked for: in the next turn, or after `ms`. */
export function soon(work: () => void, ms?: number): () => void {
  let asked = false;
  const run = (): void => {
    asked = false;
    work();
  };
  return () => {
    if (asked) return;
    asked = true;
    if (ms === undefined) setImmediate(run);
    else setTimeout(run, ms);
  };
}

export function backoffMs(failures: number): number {
  return Math.min(1000, 10 * 2 ** failures);
}
