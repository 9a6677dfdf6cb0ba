import { permanent } from '#events';
import { originOf, toFeed } from '#flows';
import { isLargerThan } from '#json';
import type { Ask } from '#runtime';
import { log } from '#support';
import { traceIdOf, type Hide } from '#telemetry';
import type { Execution } from '../execution.js';

function aboutOf({ task, run }: Execution): { eventId: string; correlationId?: string; agent: string } {
  const { eventId, correlationId } = task.flow.event;
  return { eventId, correlationId, agent: run.agent };
}

export function writeLog(
  execution: Execution,
  { level, message, fields }: Extract<Ask, { op: 'log' }>,
  hide: Hide,
): void {
  const data = fields && (JSON.parse(hide(fields)) as unknown);
  log[level](
    { ...aboutOf(execution), traceId: traceIdOf(execution.trace), data },
    '%s',
    JSON.parse(hide(JSON.stringify(message))),
  );
}

/** Returns the chunk's write, unless it was refused or dropped. */
export function streamChunk(
  execution: Execution,
  { chunk }: Extract<Ask, { op: 'stream' }>,
  hide: Hide,
): Promise<void> | undefined {
  const { platform } = execution.host;
  const { resultBytes } = platform.settings.limits;
  if (isLargerThan(chunk, resultBytes)) {
    execution.fail(
      permanent('RESULT_TOO_LARGE', `A streamed chunk is over ${resultBytes} bytes (limits.resultBytes).`),
    );
    return undefined;
  }
  if (!platform.bus.available) return undefined;
  const sent = platform.send(toFeed({ ...aboutOf(execution), origin: originOf(execution.task.flow) }, hide(chunk)));
  platform.inBackground('stream a chunk', sent);
  return sent;
}
