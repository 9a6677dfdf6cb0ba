import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRunning, open, refusedFor, tempDir, until } from '../test/harness.js';
import { holdTimeouts } from '../test/timeouts.js';

const shell = (command, more = {}, options = {}) => open({ type: 'shell', command, ...more }, options);

it('passes each value as one argument, with no shell', async () => {
  const { call } = shell(['printf', '[%s]', '${payload.text}', '${payload.list}', '${payload.no?}', '${call.token}']);
  expect((await call({ text: '$(id); *', list: ['a b', 2] })).value).toEqual({
    stdout: '[$(id); *][a b][2][token-1]',
    stderr: '',
  });
});

it.each([
  ['${payload.x}', '--help'],
  ['${payload.x}', ['a', '-r']],
  ['${payload.x}.txt', '-o'],
  ['--${payload.x}', 'force'],
  ['${payload.x}', 'a\0b'],
  ['${payload.x}', ''],
])('refuses %s with %j', async (template, x) => {
  expect(await shell(['echo', template]).call({ x })).toMatchObject(refusedFor('x'));
});

it("allows a dash in an option's value, and after --", async () => {
  const { call } = shell(['printf', '%s ', '--n=${payload.x}', '--', '${payload.x}']);
  expect((await call({ x: -5 })).value.stdout).toBe('--n=-5 -- -5 ');
});

it('starts with a clean environment', async () => {
  const env = { KEY: 'shell-secret', OTHER: 'x', PATH: '/usr/bin:/bin' };
  const { call } = shell(['env'], { env: { A: '${env.KEY}', B: '${payload.b}' } }, { env });
  expect((await call({ b: 1 })).value.stdout).toBe('PATH=/usr/bin:/bin\nA=[REDACTED]\nB=1\n');
});

it('takes JSON in and out', async () => {
  const { call } = shell(['cat'], { stdin: { id: '${payload.id}' }, output: 'json' });
  expect((await call({ id: 2n ** 63n })).data).toBe('{"id":9223372036854775808}');
  expect((await shell(['echo', 'oops'], { output: 'json' }).call()).value).toEqual({ resultOmitted: 'unreadable' });
});

it('kills the whole process group at the timeout', async () => {
  const dir = tempDir();
  holdTimeouts(() => existsSync(join(dir, 'started')));
  const result = await shell(
    ['sh', '-c', 'trap "" TERM; sleep 60 & echo $! > pid; touch started; wait'],
    { timeoutMs: 300 },
    { dir },
  ).call();
  expect(result).toMatchObject({ notApplied: false, error: { code: 'TIMEOUT' } });
  await until(() => !isRunning(Number(readFileSync(join(dir, 'pid'), 'utf8'))));
});

it('does not wait for what a command leaves in the background', async () => {
  const { value } = await shell(['sh', '-c', 'sleep 60 & echo $!']).call();
  expect(value.stdout).toMatch(/^\d+\n$/);
  await until(() => !isRunning(Number(value.stdout)));
});

it('ends a read that prints too much, and lets such a write finish', async () => {
  const dir = tempDir();
  expect((await shell(['yes'], { effect: 'read' }).call()).error.code).toBe('RESULT_TOO_LARGE');
  const write = shell(['sh', '-c', 'head -c 900000 /dev/zero; touch done'], { maxOutputBytes: 100 }, { dir });
  expect((await write.call()).value).toEqual({ resultOmitted: 'too-large' });
  expect(existsSync(join(dir, 'done'))).toBe(true);
});

it.each([
  [1, false, false],
  [2, false, true],
  [75, true, false],
])('classifies exit code %i', async (status, retryable, notApplied) => {
  const result = await shell(['sh', '-c', `echo why >&2; exit ${status}`], { notAppliedStatuses: [2] }).call();
  expect(result).toMatchObject({
    notApplied,
    error: { status, retryable, message: `The command exited with ${status}: why` },
  });
});

it('proves nothing happened when the program does not start', async () => {
  expect(await shell(['./absent']).call()).toMatchObject({
    notApplied: true,
    error: { stage: 'spawn', retryable: false },
  });
});
