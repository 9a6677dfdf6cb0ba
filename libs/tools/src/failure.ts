import type { ReachError } from '#events';
import { messageOf, SetupError } from '#support';
import { TemplateError } from '#templates';

/** Carries a ReachError out of an adapter. Its message may hold secrets until `reportOf` has been through it. */
export class Failure extends Error {
  override readonly name = 'Failure';

  constructor(readonly error: ReachError) {
    super(error.message);
  }
}

export const failed = (message: string, retryable: boolean, details?: Partial<ReachError>): Failure =>
  new Failure({ code: 'TOOL_FAILED', message, retryable, ...details });

export const invalid = (field: string | undefined, message: string, details?: Partial<ReachError>): Failure =>
  failed(message, false, { code: 'INVALID_ARGUMENTS', stage: 'validate', layer: 'input', field, ...details });

export const tooLarge = (limit: number): Failure =>
  failed(`The result is larger than ${limit} bytes. Ask for less.`, false, { code: 'RESULT_TOO_LARGE', limit });

export const timedOut = (stage: string, limit: number, used: number, budget = 'timeoutMs'): Failure =>
  failed(`No answer within ${limit} ms, at the ${stage} stage.`, true, {
    code: 'TIMEOUT',
    layer: 'timeout',
    budget,
    stage,
    limit,
    used,
  });

/** Anything unforeseen, such as a connection error, is worth another try. */
export function errorOf(thrown: unknown): ReachError {
  if (thrown instanceof Failure) return thrown.error;
  const fromEnv = thrown instanceof TemplateError && thrown.message.startsWith('env.');
  if (thrown instanceof SetupError || fromEnv) {
    return { code: 'TOOL_DISABLED', message: `Disabled: ${messageOf(thrown)}`, retryable: false, stage: 'setup' };
  }
  if (thrown instanceof TemplateError) return invalid(thrown.field, thrown.message).error;
  // Node reports a refusal by every address of a host as an AggregateError with no message.
  const { errors, cause, message } = Object(thrown) as Partial<AggregateError>;
  const reasons = [message ?? thrown, errors?.[0] ?? cause].filter(Boolean);
  return { code: 'TOOL_FAILED', message: reasons.map(messageOf).join(': '), retryable: true };
}

const MAX_MESSAGE_LENGTH = 600;

/** The error as it may leave this library. It is cut only after redaction, which could not find half a secret. */
export function reportOf(thrown: unknown, toolId: string, redactor: { text(text: string): string }): ReachError {
  const error = errorOf(thrown);
  const message = redactor.text(error.message);
  return {
    ...error,
    toolId,
    message: message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message,
  };
}
