import type { ReachError } from '#events';

export class ToolFailure {
  constructor(readonly error: ReachError) {}
}

/** What a fake tool returns, or is, to fail. By default a TOOL_FAILED that may be retried. */
export function toolFailure(error: Partial<ReachError> = {}): ToolFailure {
  return new ToolFailure({ code: 'TOOL_FAILED', message: 'The fake tool failed.', retryable: true, ...error });
}
