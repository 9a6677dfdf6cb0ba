import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readEnvironment } from './index.js';

const BASE = { REACH_KAFKA_BROKERS: 'k:9092', REACH_REDIS_URL: 'redis://r' };
const LOGIN = { REACH_KAFKA_SASL: 'PLAIN', REACH_KAFKA_USERNAME: 'me', REACH_KAFKA_PASSWORD: 'hunter2' };
const PEM = '-----BEGIN CERTIFICATE-----\nhunter2\n-----END CERTIFICATE-----';
const dir = mkdtempSync(join(tmpdir(), 'reach-servers-'));
const read = (env: Record<string, string>) => readEnvironment({ ...BASE, ...env }, { dir });

beforeAll(() => {
  writeFileSync(join(dir, 'secret'), 'from a file\r\n');
  writeFileSync(join(dir, 'empty'), '\n');
});
afterAll(() => rmSync(dir, { recursive: true }));

it('prefers a secret in a file, found from the project', () => {
  const files = { REACH_KAFKA_PASSWORD_FILE: 'secret', REACH_SIGNING_KEY_FILE: 'secret' };
  expect(read({ ...LOGIN, ...files, REACH_KAFKA_TLS: 'true' })).toMatchObject({
    signingKey: 'from a file',
    servers: { kafkaTls: {}, kafkaSasl: { mechanism: 'plain', username: 'me', password: 'from a file' } },
  });
});

it('allows PLAIN without TLS when told to', () => {
  expect(read({ ...LOGIN, REACH_KAFKA_TLS: 'false' }).servers).toMatchObject({ kafkaTls: undefined, kafkaSasl: {} });
});

it.each([
  [LOGIN, 'sends the password as it is'],
  [{ ...LOGIN, REACH_KAFKA_SASL: 'gssapi' }, 'must be one of plain'],
  [{ REACH_KAFKA_PASSWORD: 'hunter2' }, 'Set all of'],
  [{ REACH_KAFKA_TLS: 'yes' }, 'true, false'],
  [{ REACH_KAFKA_TLS: 'false', REACH_KAFKA_CA: PEM }, 'REACH_KAFKA_TLS is false'],
  [{ REACH_KAFKA_CA: '/etc/ca.pem' }, 'set REACH_KAFKA_CA_FILE'],
  [{ REACH_KAFKA_CERT: PEM }, 'Set both'],
  [{ REACH_DATABASE_CERT: PEM, REACH_DATABASE_KEY: PEM }, 'cannot be used'],
  [{ REACH_REDIS_CA: PEM }, 'must start with rediss://'],
  [{ REACH_REDIS_SENTINELS: 'a:1', REACH_REDIS_CLUSTER: 'b:1' }, 'not both'],
  [{ REACH_REDIS_CLUSTER: 'true' }, 'HOST:PORT'],
  [{ REACH_ADMIN_KEY_FILE: 'hunter2' }, 'REACH_ADMIN_KEY_FILE names cannot be read'],
  [{ REACH_ADMIN_KEY_FILE: 'empty' }, 'is empty'],
])('refuses %j without quoting a secret', (env, cause) => {
  expect(() => read(env)).toThrow(cause);
  expect(() => read(env)).not.toThrow('hunter2');
});
