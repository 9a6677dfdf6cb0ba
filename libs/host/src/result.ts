import { permanent, type ReachError } from '#events';
import type { Result } from '#flows';
import { isLargerThan } from '#json';
import type { Ending } from '#runtime';
import type { ResourceChange } from '#team';

const MAX_MESSAGE_LENGTH = 2000;
const MAX_CHANGES = 100;
const BAD_CHANGES = `resourceChanges must be a list of at most ${MAX_CHANGES} { resource, change }, each a text of 1 to 512 characters.`;

function areResourceChanges(changes: unknown): changes is ResourceChange[] {
  const isText = (value: unknown): boolean => typeof value === 'string' && value.length > 0 && value.length <= 512;
  const isChange = (item: Partial<ResourceChange> | null): boolean => isText(item?.resource) && isText(item?.change);
  return Array.isArray(changes) && changes.length <= MAX_CHANGES && changes.every(isChange);
}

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
  const { success, output, error, changes } = ending;
  if (success) {
    if (changes !== undefined && !areResourceChanges(changes)) return failed(permanent('INVALID_RESULT', BAD_CHANGES));
    if (output === undefined || !isLargerThan(output, maxOutputBytes))
      return { kind: 'succeeded', output, changes: changes?.map(({ resource, change }) => ({ resource, change })) };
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
