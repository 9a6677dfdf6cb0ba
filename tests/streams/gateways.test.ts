import { Api, Downstream, Install, Program, REACH } from '#dev/rig';
import { deferred } from '#support';
import { chatProject, gist, listen } from './support.js';

it('resumes a stream on a gateway that started after its chunks were sent, and a tail too', async () => {
  const gate = await Downstream.start();
  const opened = deferred();
  gate.on('/gate', () => opened.promise.then(() => ({})));
  const install = await Install.create({ mode: 'kafka', project: chatProject(gate.url) });
  try {
    const [first] = await Promise.all([
      install.add('gateway'),
      install.add('router', { args: ['tool-proxy', 'executor-host'] }),
    ]);
    const { api } = install;
    const correlationId = 'moved';
    const access_token = (await api.post('/v1/stream/tokens', { correlationId, agents: ['talker'] })).body.token;
    const eventId = await api.send({
      eventType: 'CHAT',
      correlationId,
      payload: { before: [1, 2], gate: true, after: [3] },
    });
    const before = await listen(api, { access_token });
    expect(await before.until(2)).toEqual([1, 2]);
    const tail = new Program([REACH, 'tail', '--count', '1', '--type', 'LATER'], {
      env: { REACH_URL: api.url, REACH_API_KEY: api.key },
    });
    await tail.printed(/Waiting for events/);
    expect(await first.kill('SIGTERM')).toBe(0);
    expect((await before.all()).at(-1)).toMatchObject({ type: 'closed', code: 'NOT_READY' });
    opened.resolve();

    const other = new Api((await install.add('gateway')).url, api.key);
    const cursorOfFirst = before.frames.find(({ data }) => data === 1).cursor;
    const after = await listen(other, { access_token }, { 'last-event-id': cursorOfFirst });
    expect(await after.until(3)).toEqual([2, 3, 'succeeded']);
    expect(gist(await (await listen(other, { eventId })).all())).toEqual([1, 2, 3, 'succeeded']);
    expect(gist(after.frames)).toHaveLength(3);

    await tail.printed(/broke off.*\nWaiting for events/);
    const later = await other.send({ eventType: 'LATER' });
    expect([await tail.exited, tail.stdout]).toEqual([0, expect.stringContaining(later)]);
  } finally {
    await install.close();
    gate.close();
  }
});
