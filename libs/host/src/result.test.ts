import { resultOf } from './result.js';

const limited = { code: 'RATE_LIMITED', message: 'slow down', retryable: true, retryAfterMs: 60_000 };
const refused = { code: 'TOOL_FAILED', message: 'no', retryable: false };
const errorOf = (ending, error?, latest = true) => resultOf(ending, error && { error, latest }, 100).error;

describe("an executor's failure", () => {
  const failed = { kind: 'returned', success: false };

  it('follows the last tool error unless it says otherwise, and is retried without one', () => {
    expect(errorOf(failed, refused)).toEqual(refused);
    expect(errorOf({ ...failed, retryable: true }, refused).retryable).toBe(true);
    expect(errorOf(failed)).toMatchObject({ code: 'EXECUTOR_FAILED', retryable: true });
  });

  it('keeps the Retry-After of the call that it threw on, and not of an earlier one', () => {
    const thrown = { kind: 'failed', error: { code: 'EXECUTOR_THREW', message: 'x', retryable: true } };
    expect([true, false].map((latest) => errorOf(thrown, limited, latest).retryAfterMs)).toEqual([60_000, undefined]);
  });

  it('is what an output over the limit becomes', () => {
    expect(errorOf({ kind: 'returned', success: true, output: `"${'界'.repeat(40)}"` }).code).toBe('RESULT_TOO_LARGE');
  });
});
