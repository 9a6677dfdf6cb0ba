import { gateOf } from '#flows';
import type { HotState } from '#state';
import { HOT } from './hot-keys.js';

const FRESH_MS = 100;

/** Which gates are paused and which tools are down, read when somebody asks and so free when idle. */
export class GateWatch {
  private paused = new Set<string>();
  private down = new Set<string>();
  /** The last `refresh` has been answered. */
  isFresh = false;
  private readAt = -Infinity;
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly hot: HotState,
    private readonly toolIds: () => readonly string[],
  ) {}

  /** Await it for a current answer, or go on with the last one. */
  refresh(): Promise<void> {
    if (performance.now() - this.readAt > FRESH_MS) {
      this.readAt = performance.now();
      this.isFresh = false;
      this.reading = this.read();
    }
    return this.reading;
  }

  isPaused(gate: string): boolean {
    return this.paused.has(gate);
  }

  isDown(gate: string): boolean {
    return this.down.has(gate);
  }

  get allOpen(): boolean {
    return this.paused.size + this.down.size === 0;
  }

  private async read(): Promise<void> {
    const toolIds = this.toolIds();
    const [paused, ...states] = await this.hot.get([
      HOT.paused,
      ...toolIds.flatMap((id) => [HOT.breaker(id), HOT.down(id)]),
    ]);
    this.paused = new Set(JSON.parse(paused ?? '[]') as string[]);
    const down = toolIds.filter((_id, index) => (states[2 * index] ?? states[2 * index + 1]) !== undefined);
    this.down = new Set(down.map((id) => gateOf('tool', id)));
    this.isFresh = true;
  }
}
