const TICKS = 5;

/**
 * Calls `onSilence` after `ms`, unless the function returned is called first. Time is counted in ticks, with sockets
 * read between them: a stall of this process costs one tick, so it is not mistaken for a silent server.
 */
export function watchdog(ms: number, onSilence: () => void): () => void {
  let ticks = 0;
  const timer = setInterval(() => {
    if (++ticks < TICKS) return;
    clearInterval(timer);
    onSilence();
  }, ms / TICKS);
  return () => clearInterval(timer);
}
