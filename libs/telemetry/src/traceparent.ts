const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-([\da-f]{2})(?:$|-)/;

/** Undefined for a header that is not valid, in which case a new trace begins. */
export function readTraceparent(header = ''): { traceId: string; spanId: string; traceFlags: number } | undefined {
  const match = TRACEPARENT.exec(header);
  return match ? { traceId: match[1]!, spanId: match[2]!, traceFlags: parseInt(match[3]!, 16) & 1 } : undefined;
}

export const traceIdOf = (traceparent: string | undefined): string | undefined => readTraceparent(traceparent)?.traceId;
