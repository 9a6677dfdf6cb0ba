import { permanent, type ReachError } from '#events';
import type { Result } from '#flows';
import { isLargerThan } from '#json';
import type { Ending } from '#runtime';

const MAX_MESSAGE_LENGTH = 2000;

/** The last call that failed, and whether any call came after it. */
export interface ToolFailure {
  error: ReachError;
  latest: boolean;
}

/** What an executor's ending means for its run. */
export function resultOf(ending: Ending, lastFailure: ToolFailure | undefined, maxOutputBytes: number): Result {
  // An executor that throws on a failed call should still leave the tool alone for as long as it asked.
  if (ending.kind === 'failed')
    return failed({ retryAfterMs: lastFailure?.latest ? lastFailure.error.retryAfterMs : undefined, ...ending.error });
  const { success, output, error } = ending;
  if (success) {
    if (output === undefined || !isLargerThan(output, maxOutputBytes)) return { kind: 'succeeded', output };
    return failed(permanent('RESULT_TOO_LARGE', `The output is over ${maxOutputBytes} bytes (limits.resultBytes).`));
  }
  const given = typeof error === 'object' ? known(error) : undefined;
  const cause = given ?? (lastFailure && (lastFailure.latest || error === undefined) ? lastFailure.error : undefined);
  return failed({
    ...cause,
    code: cause?.code ?? 'EXECUTOR_FAILED',
    message: typeof error === 'string' ? error : (cause?.message ?? 'The executor reported a failure.'),
    retryable: ending.retryable ?? given?.retryable ?? lastFailure?.error.retryable ?? true,
  });
}

/** An executor's own error object keeps only the fields of ours. */
function known({
  code,
  message,
  retryable,
  stage,
  toolId,
  field,
  status,
  retryAfterMs,
  layer,
  budget,
  limit,
  used,
}: ReachError): ReachError {
  const asked = Number.isFinite(retryAfterMs) ? retryAfterMs : undefined;
  return {
    code: code.slice(0, 64),
    message,
    retryable,
    stage,
    toolId,
    field,
    status,
    retryAfterMs: asked,
    layer,
    budget,
    limit,
    used,
  };
}

function failed(error: ReachError): Result {
  return { kind: 'failed', error: { ...error, message: error.message.slice(0, MAX_MESSAGE_LENGTH) } };
}
