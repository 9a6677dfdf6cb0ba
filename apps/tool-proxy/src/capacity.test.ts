import { execFileSync } from 'node:child_process';
import { callsAtOnce, openFilesLimit } from './capacity.js';

it('leaves a quarter of the open files for the rest of the process', () => {
  expect([4096, 1_048_576, 'unlimited', undefined].map(callsAtOnce)).toEqual([3072, 20_000, 20_000, 20_000]);
});

it('reads the limit that the shell reports', () => {
  expect(String(openFilesLimit())).toBe(execFileSync('sh', ['-c', 'ulimit -n'], { encoding: 'utf8' }).trim());
});
