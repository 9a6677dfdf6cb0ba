import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { SetupError } from '#support';

const REREAD_MS = 1000;

/** The variables that triggers read. `NAME_FILE` wins over `NAME`, and its file may change at any time. */
export class Variables {
  private readonly files = new Map<string, { value: string | undefined; readAt: number }>();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly dir: string,
  ) {}

  /** Undefined while it is unset or blank, so emptying a file withdraws its secret. */
  get(name: string): string | undefined {
    const path = this.env[`${name}_FILE`];
    const value = path ? this.inFile(resolve(this.dir, path)) : this.env[name];
    return value?.trim() ? value : undefined;
  }

  require(name: string): string {
    const value = this.get(name);
    if (value !== undefined) return value;
    throw new SetupError(
      this.env[`${name}_FILE`]
        ? `The file that ${name}_FILE names is empty or cannot be read.`
        : `Neither ${name} nor ${name}_FILE is set.`,
    );
  }

  private inFile(path: string): string | undefined {
    const known = this.files.get(path);
    if (known && performance.now() - known.readAt < REREAD_MS) return known.value;
    let value: string | undefined;
    try {
      value = readFileSync(path, 'utf8').replace(/^\uFEFF|[\r\n]+$/g, '');
    } catch {
      value = undefined;
    }
    this.files.set(path, { value, readAt: performance.now() });
    return value;
  }
}
