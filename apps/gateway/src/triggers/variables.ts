import { readVariable, VARIABLE_REREAD_MS, whyUnset } from '#config';
import { SetupError } from '#support';

/** The variables that triggers read. One that is in a file may change at any time. */
export class Variables {
  private readonly known = new Map<string, { value: string | undefined; readAt: number }>();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly dir: string,
  ) {}

  /** Undefined while it is unset or blank, so emptying a file withdraws its secret. */
  get(name: string): string | undefined {
    let known = this.known.get(name);
    if (!known || performance.now() - known.readAt >= VARIABLE_REREAD_MS) {
      known = { value: readVariable(this.env, name, this.dir), readAt: performance.now() };
      this.known.set(name, known);
    }
    return known.value?.trim() ? known.value : undefined;
  }

  require(name: string): string {
    const value = this.get(name);
    if (value !== undefined) return value;
    throw new SetupError(`${whyUnset(this.env, name).replace(/^./, (first) => first.toUpperCase())}.`);
  }
}
