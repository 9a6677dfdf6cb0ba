import { WebError, type Outcome } from '../error.js';
import { read } from './read.js';
import type { Input, Reading } from './types.js';

export default async function readInWorker(input: Input): Promise<Outcome<Reading>> {
  try {
    return { value: await read(input) };
  } catch (error) {
    if (error instanceof WebError) return { code: error.code, message: error.message };
    return { code: 'UNREADABLE', message: `It could not be read: ${(error as Error).message}` };
  }
}
