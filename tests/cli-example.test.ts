import { exec } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Program, ROOT } from '#dev/rig';

it('npm start prints a curl that makes one ticket, however often it is pasted', async () => {
  const TMPDIR = mkdtempSync(join(tmpdir(), 'reach-example-'));
  const example = new Program([join(ROOT, 'examples/helpdesk/start.mjs')], { env: { REACH_PORT: '0', TMPDIR } });
  try {
    const [curl] = await example.printed(/^curl .*?\n\n/ms);
    const paste = async () => JSON.parse((await promisify(exec)(curl)).stdout);

    const first = await paste();
    expect(first).toMatchObject({ routeId: 'inbox', runs: [{ agent: 'support', status: 'succeeded' }, {}] });
    const [timeline] = await example.printed(/^USER_MESSAGE.*?ticket service: \d+/ms);
    expect(timeline).toContain(`${first.eventId}  succeeded`);
    expect(timeline).toMatch(/COMPLAINT_FILED .* succeeded[^]*tool http_api.ticket_create[^]*"id":"T-1"[^]*: 1$/);

    const second = await paste();
    expect(second).toMatchObject({ status: 'duplicate', duplicateOf: first.eventId });
    const [, tickets] = await example.printed(/duplicate of[^]*ticket service: (\d+)/);
    expect(tickets).toBe('1');

    expect(await example.kill('SIGINT')).toBe(0);
    expect(readdirSync(TMPDIR).filter((name) => name.startsWith('reach'))).toEqual([]);
  } finally {
    await example.kill();
    rmSync(TMPDIR, { recursive: true });
  }
});
