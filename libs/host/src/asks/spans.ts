import type { Span } from '#flows';
import type { JsonText } from '#json';
import type { Hide } from '#telemetry';

const MAX_SPANS = 500;
const MAX_ARGS_LENGTH = 1000;

/** What one execution has done, each span with its own name, arguments and times. */
export class Spans {
  changed = false;
  private readonly spans: Span[] = [];

  constructor(
    private readonly agent: string,
    private readonly hide: Hide,
  ) {}

  open(kind: Span['kind'], name: string, given?: JsonText): Span {
    // Before it is cut, after which its fields can no longer be told.
    const args = given && this.hide(given);
    const shown =
      args !== undefined && args.length > MAX_ARGS_LENGTH ? JSON.stringify(`${args.slice(0, MAX_ARGS_LENGTH)}…`) : args;
    const span: Span = {
      kind,
      name: name.slice(0, 256),
      agent: this.agent,
      startedAt: Date.now(),
      endedAt: null,
      args: shown,
    };
    // The latest matter most, as that is where a stuck run stands.
    if (this.spans.push(span) > MAX_SPANS) this.spans.splice(MAX_SPANS / 2, 1);
    this.changed = true;
    return span;
  }

  close(span: Span, status: string, details?: Partial<Span>): void {
    Object.assign(span, details);
    span.endedAt = Date.now();
    span.status = status;
    this.changed = true;
  }

  take(): Span[] {
    this.changed = false;
    return this.spans;
  }

  closed(endedAt: number): Span[] {
    return this.spans.map((span) => (span.endedAt === null ? { ...span, endedAt, status: 'abandoned' } : span));
  }
}
