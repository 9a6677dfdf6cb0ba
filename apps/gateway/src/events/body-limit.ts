import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Limits } from '#config';
import { Problem, sendProblem } from '../http/problem.js';

export type BodyLimit = 'eventBytes' | 'batchBytes';

interface Limited {
  bodyLimit: number;
  errorHandler(error: { statusCode?: number }, request: FastifyRequest, reply: FastifyReply): void;
}

/** A raw route's options, with a refusal that names the setting. */
export function limitedTo(limits: Limits, limit: BodyLimit): Limited {
  const bodyLimit = limits[limit];
  const tooLarge = new Problem(413, 'TOO_LARGE', `The body is over ${bodyLimit} bytes (limits.${limit}).`);
  return {
    bodyLimit,
    errorHandler: (error, _request, reply) => sendProblem(reply, error.statusCode === 413 ? tooLarge : error),
  };
}
