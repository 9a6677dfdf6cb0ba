import { WebError, type WebErrorCode } from '../error.js';
import { read } from './read.js';
import type { Input, Reading } from './types.js';

/** An error's class does not survive the way between threads. */
export type Outcome = { reading: Reading } | { code: WebErrorCode; message: string };

export default async function readInWorker(input: Input): Promise<Outcome> {
  try {
    return { reading: await read(input) };
  } catch (error) {
    if (error instanceof WebError) return { code: error.code, message: error.message };
    return { code: 'UNREADABLE', message: `It could not be read: ${(error as Error).message}` };
  }
}
