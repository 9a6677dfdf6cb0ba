import { startSecureKafka, type SecureKafka } from '#dev/infra';
import { Install, writeProject } from '#dev/rig';
import { createTopics, eventsOf, kcat, projectWith, untilStatus } from './fixture.js';

let kafka: SecureKafka;
let install: Install;
const produce = (lines: string) => kcat(kafka.plainAddress, 'theirs', lines, '-p', '0', '-K', '|', '-Z');
const seenBy = async (triggerId: string, count: number) =>
  (await eventsOf(install.api, triggerId, count)).map(({ payload }) => payload!.n);

beforeAll(async () => {
  kafka = await startSecureKafka();
  await (await createTopics(kafka.plainAddress, ['theirs'])).disconnect();
  await produce('k|{"n":1}\n');
  const reader = (triggerId: string, sasl = {}, rest = {}) => ({
    triggerId,
    type: 'kafka',
    topic: 'theirs',
    tombstones: 'skip',
    brokers: [kafka.secureAddress],
    tls: { caEnv: 'CERT', certEnv: 'CERT', keyEnv: 'KEY' },
    sasl: { mechanism: 'plain', username: kafka.username, passwordEnv: 'PASSWORD', ...sasl },
    ...rest,
  });
  const triggers = [
    reader('plain'),
    reader('scram', { mechanism: 'scram-sha-512' }, { startAt: 'end' }),
    reader('rotated', { passwordEnv: 'ROTATED' }),
    reader('untrusting', {}, { tls: {} }),
    reader('lost', {}, { topic: 'missing' }),
  ];
  install = await Install.start({
    mode: 'embedded',
    project: { ...projectWith(triggers), password: 'not-the-password' },
    env: { CERT_FILE: kafka.certFile, KEY_FILE: kafka.keyFile, PASSWORD: kafka.password, ROTATED_FILE: 'password' },
  });
}, 240_000);
afterAll(async () => {
  await install?.close();
  await kafka.down();
});

describe('another cluster, from embedded mode', () => {
  it('is read over TLS with SASL, from its beginning or its end', async () => {
    await untilStatus(install.api, 'scram', 'running');
    await produce('k|\nk|{"n":2}\n');
    expect(await seenBy('plain', 2)).toEqual([1, 2]);
    expect(await seenBy('scram', 1)).toEqual([2]);
    expect(await install.api.list('/v1/events?eventType=TOMBSTONE')).toEqual([]);
  });

  it('says why a trigger cannot read, and takes up a mended password', async () => {
    await untilStatus(install.api, 'untrusting', 'failing', /self.signed/);
    await untilStatus(install.api, 'lost', 'failing', /topic/);
    await untilStatus(install.api, 'rotated', 'failing', /authentication failed/i);
    writeProject({ password: kafka.password }, install.dir);
    expect(await seenBy('rotated', 2)).toEqual([1, 2]);
    expect(install.logs).not.toMatch(new RegExp(`${kafka.password}|not-the-password`));
  });

  it('fails alone while the cluster is dead, and resumes where it was', async () => {
    await kafka.server.kill();
    await untilStatus(install.api, 'scram', 'failing');
    expect(await install.api.run({ eventType: 'PLAIN' })).toMatchObject({ status: 'succeeded' });
    expect(await install.api.get('/readyz')).toMatchObject({ status: 200 });
    await kafka.server.start();
    await produce('k|{"n":3}\n');
    expect(await seenBy('scram', 2)).toEqual([2, 3]);
  }, 180_000);
});
