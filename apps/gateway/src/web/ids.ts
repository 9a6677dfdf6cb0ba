import { notFound } from '../http/problem.js';

export const NAME = /^[\p{L}\p{M}\p{N}_.-]{1,64}$/u;

/** What `find` gives for an id from the path, or a 404. An id of the wrong shape never reaches the ledger. */
export async function found<T>(what: string, id: string, find: () => Promise<T | undefined | false>): Promise<T> {
  const value = NAME.test(id) && (await find());
  if (!value) throw notFound(`${what} "${id.slice(0, 64)}"`);
  return value;
}
