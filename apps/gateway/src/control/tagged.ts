import type { FastifyReply } from 'fastify';
import { etagOf } from './route-changes.js';

/** Passes an answer on, with its revision as the ETag. */
export async function tagged<T extends { revision: number }>(reply: FastifyReply, answering: Promise<T>): Promise<T> {
  const answer = await answering;
  reply.header('etag', etagOf(answer.revision));
  return answer;
}
