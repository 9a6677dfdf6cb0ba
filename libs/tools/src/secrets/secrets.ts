import { isInFile, readVariable, toolVariables, VARIABLE_REREAD_MS, whyUnset, type ToolConfig } from '#config';
import { log, SetupError } from '#support';
import { MIN_SECRET_LENGTH, Redactor } from './redactor.js';
import { secretsIn, secretVariables } from './sensitive.js';

/** A downstream may still echo a credential that has just been replaced. */
const GENERATIONS_KEPT = 4;

/** The variables that tools read, and the redactor that knows their values. */
export class Secrets {
  /** Replaced, never changed, so that its identity tells whether a secret has rotated. */
  values: Readonly<Record<string, string>> = {};
  readonly redactor = new Redactor();
  private readonly sensitive: Set<string>;
  private readonly history = new Map<unknown, string[][]>();
  private readonly timer?: NodeJS.Timeout;

  constructor(
    tools: readonly ToolConfig[],
    private readonly env: Readonly<Record<string, string | undefined>>,
    dir: string,
  ) {
    this.sensitive = new Set(tools.flatMap(secretVariables));
    const names = [...new Set(tools.flatMap(toolVariables))];
    const inFiles = names.filter((name) => isInFile(env, name));
    const read = (name: string): void => this.set(name, readVariable(env, name, dir));
    names.forEach(read);
    // Reading again is the one way that also sees a mounted volume swap its symbolic links.
    if (inFiles.length > 0) this.timer = setInterval(() => inFiles.forEach(read), VARIABLE_REREAD_MS).unref();
  }

  /** Throws unless every one is set. */
  require(names: readonly string[]): void {
    const reasons = names.filter((name) => !Object.hasOwn(this.values, name)).map((name) => whyUnset(this.env, name));
    if (reasons.length > 0) throw new SetupError(`${reasons.join('; ')}.`);
  }

  /** A value that is computed again only after a rotation. */
  derive<T>(compute: (env: Readonly<Record<string, string>>) => T): () => T {
    let seen: unknown;
    let value: T;
    return () => {
      if (seen !== this.values) {
        value = compute(this.values);
        seen = this.values;
      }
      return value;
    };
  }

  /** Hides these from now on, with the last few that the same owner gave. */
  hide(owner: unknown, secrets: string[]): void {
    const earlier = (this.history.get(owner) ?? []).filter((known) => known.join() !== secrets.join());
    this.history.set(owner, [secrets, ...earlier].slice(0, GENERATIONS_KEPT));
    this.redactor.reset([...this.history.values()].flat(2));
  }

  close(): void {
    clearInterval(this.timer);
  }

  /** A file that is empty or gone is probably being replaced, so its last value stays. */
  private set(name: string, value: string | undefined): void {
    if (!value || value === this.values[name]) return;
    const sensitive = this.sensitive.has(name);
    if (sensitive && value.length < MIN_SECRET_LENGTH) log.warn(`${name} is too short to be redacted from results.`);
    this.hide(name, secretsIn(value, sensitive));
    this.values = { ...this.values, [name]: value };
  }
}
