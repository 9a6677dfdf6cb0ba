import pg from 'pg';
import { watchdog } from '../watchdog.js';
import { Copy } from './copy.js';

const INT8_ARRAY = 1016;
/** A plan made while a table was small would go on scanning it as it grows, so plans are kept for this much at most. */
const PLAN_LIFE = { ms: 1000, uses: 100 };

/** A client that gives up on a silent server. pg's own `query_timeout` would return the hung connection to the pool. */
export class Connection extends pg.Client {
  /** How long a statement may go unanswered. */
  patienceMs: number | undefined;
  private readonly statementNames = new Map<string, string>();
  private planned = { at: 0, uses: 0 };

  constructor(config?: pg.ClientConfig & { patienceMs?: number }) {
    super(config);
    this.patienceMs = config?.patienceMs;
    // The statement in flight, or the next, reports the failure.
    this.on('error', () => {});
    this.setTypeParser(pg.types.builtins.INT8, Number);
    const parseArray = this.getTypeParser(INT8_ARRAY as number) as (text: string) => (string | null)[];
    this.setTypeParser(INT8_ARRAY as number, (text) => parseArray(text).map((item) => item && Number(item)));
  }

  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- stands for all of pg's overloads; only promises are used
  override query(statement: any, parameters?: any): any {
    return this.patiently(super.query(statement, parameters));
  }

  copy(statement: string, parts: readonly Buffer[]): Promise<void> {
    return this.patiently(
      new Promise((resolve, reject) =>
        super.query(new Copy(statement, parts, (error) => (error ? reject(error) : resolve()))),
      ),
    );
  }

  /** The statement under a name, by which the server keeps its plan. */
  async prepared(text: string): Promise<pg.QueryConfig> {
    if (++this.planned.uses > PLAN_LIFE.uses && performance.now() - this.planned.at > PLAN_LIFE.ms) {
      this.planned = { at: performance.now(), uses: 0 };
      await this.query('DISCARD PLANS');
    }
    let name = this.statementNames.get(text);
    if (!name) this.statementNames.set(text, (name = `s${this.statementNames.size}`));
    return { name, text };
  }

  /** Ends at once, without the goodbye that a hung server would never answer. */
  cut(cause: string): void {
    this.connection.stream.destroy(new Error(cause));
  }

  private patiently<T>(result: Promise<T>): Promise<T> {
    const { patienceMs } = this;
    if (patienceMs === undefined) return result;
    return result.finally(watchdog(patienceMs, () => this.cut(`no answer in ${patienceMs / 1000} s`)));
  }
}
