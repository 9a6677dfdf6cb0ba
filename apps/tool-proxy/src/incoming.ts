import type { Answered, Memo, ToolReply, ToolRequest } from '#calls';
import type { ReachError } from '#events';
import type { Grant } from '#flows';
import type { JsonText } from '#json';

/** An AbortSignal that is made only if somebody listens, since most calls end without ever waiting. */
export class Withdrawal {
  withdrawn = false;
  private controller: AbortController | undefined;

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.withdrawn) this.controller.abort();
    return this.controller.signal;
  }

  withdraw(): void {
    this.withdrawn = true;
    this.controller?.abort();
  }
}

/** A tool call whose grant has been verified. */
export interface IncomingCall {
  request: ToolRequest & { memos?: Memo[] };
  grant: Grant;
  sealedGrant: string;
  host: string;
  args: JsonText;
  withdrawal: Withdrawal;
  /** The platform is making it on a person's approval, whatever has become of the run. */
  approved?: true;
}

export function failure(error: ReachError, extra?: Partial<ToolReply>): Answered {
  return { reply: { kind: 'result', error, costMs: 0, ...extra } };
}
