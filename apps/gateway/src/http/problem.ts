import { STATUS_CODES } from 'node:http';
import { Catch, HttpException, type ArgumentsHost, type ExceptionFilter } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { InvalidEventError } from '#events';
import { log, messageOf, UnavailableError } from '#support';

/** An answer other than success, sent as an RFC 9457 problem document. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    detail: string,
    readonly extra: Record<string, unknown> = {},
  ) {
    super(detail);
  }

  toJSON(): Record<string, unknown> {
    return {
      type: 'about:blank',
      title: STATUS_CODES[this.status],
      status: this.status,
      code: this.code,
      detail: this.message,
      ...this.extra,
    };
  }
}

export function notFound(what: string): Problem {
  return new Problem(404, 'NOT_FOUND', `There is no ${what}.`);
}

export function invalid(field: string, cause: string): Problem {
  return new Problem(400, 'INVALID_REQUEST', `${field}: ${cause}`, { field });
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof InvalidEventError) {
    return new Problem(error.code === 'TOO_LARGE' ? 413 : 400, error.code, error.message, { field: error.field });
  }
  if (error instanceof UnavailableError) {
    if (error.code === 'OVERLOADED') return new Problem(429, error.code, error.message);
    const server = error.code === 'BUS_UNAVAILABLE' ? 'event log' : 'ledger';
    return new Problem(
      503,
      error.code,
      `The ${server} did not confirm the request. Try again, with the same bizKey if it was an event.`,
    );
  }
  const status =
    error instanceof HttpException ? error.getStatus() : (error as { statusCode?: number } | undefined)?.statusCode;
  if (status && status < 500)
    return new Problem(status, status === 404 ? 'NOT_FOUND' : 'INVALID_REQUEST', messageOf(error));
  log.error({ err: error }, 'A request failed');
  return new Problem(500, 'INTERNAL', "The request failed; the gateway's log says why.");
}

export function sendProblem(reply: FastifyReply, error: unknown): void {
  const problem = problemOf(error);
  if (problem.status === 429 || problem.status === 503) reply.header('retry-after', '1');
  if (problem.status === 401) reply.header('www-authenticate', 'Bearer');
  void reply.code(problem.status).type('application/problem+json').send(JSON.stringify(problem));
}

@Catch()
export class ProblemFilter implements ExceptionFilter {
  catch(error: unknown, host: ArgumentsHost): void {
    sendProblem(host.switchToHttp().getResponse<FastifyReply>(), error);
  }
}
