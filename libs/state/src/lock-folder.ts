import { closeSync, ftruncateSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { messageOf, SetupError } from '#support';

/** Past the text, which Windows would otherwise let nobody else read. */
const LOCKED_BYTE = 4096;

/**
 * Keeps other processes out of `dir`, which is made if missing, until the function returned is called. The kernel
 * holds the lock and drops it when the process dies, so it is never stale. The file's text only names the holder.
 */
export async function lockFolder(dir: string): Promise<() => Promise<void>> {
  const { tryLock } = await import('fs-native-extensions');
  const path = join(dir, 'lock');
  let fd: number | undefined;
  // The file stays: removing it would let two processes each lock a different file of that name.
  const unlock = async (): Promise<void> => {
    if (fd !== undefined) closeSync(fd);
    fd = undefined;
  };
  try {
    mkdirSync(dir, { recursive: true });
    fd = openSync(path, 'a+');
    if (!tryLock(fd, LOCKED_BYTE, 1)) {
      const holder = readFileSync(path, 'utf8').trim() || 'another process';
      throw new SetupError(`${dir} is in use by ${holder}. Stop that process, or use another folder.`);
    }
    ftruncateSync(fd);
    writeSync(fd, `process ${process.pid} on ${hostname()}, since ${new Date().toISOString()}\n`);
    return unlock;
  } catch (error) {
    await unlock();
    throw error instanceof SetupError ? error : new SetupError(`Cannot lock ${dir}: ${messageOf(error)}`);
  }
}
