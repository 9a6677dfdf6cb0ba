import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '#support';
import { lockFolder } from './index.js';
import { runScript, tempFolder, until } from './test/helpers.js';

const root = tempFolder();

it('names a holder whose event loop has stalled, and takes over at once when it is killed', async () => {
  const dir = join(root, 'new/folder');
  const holder = runScript(`
    await state.lockFolder(${JSON.stringify(dir)});
    process.stdout.write('locked\\n', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60000));`);
  await until(() => holder.lines.length > 0);
  const error = await lockFolder(dir).catch((error) => error);
  await holder.kill();
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toContain(`${dir} is in use by process ${holder.pid} on `);
  await (
    await lockFolder(dir)
  )();
});

it('ignores the pid in the file, and locks until released', async () => {
  writeFileSync(join(root, 'lock'), `process ${process.pid}`);
  const unlock = await lockFolder(root);
  await expect(lockFolder(root)).rejects.toThrow('is in use');
  await expect(lockFolder(root)).rejects.toThrow('is in use');
  await unlock();
  await unlock();
  await (
    await lockFolder(root)
  )();
});

it('explains a folder that cannot be made', async () => {
  writeFileSync(join(root, 'file'), '');
  await expect(lockFolder(join(root, 'file/dir'))).rejects.toThrow(/^Cannot lock .*ENOTDIR/);
});
