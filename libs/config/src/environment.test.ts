import { resolve } from 'node:path';
import { SetupError } from '#support';
import { readEnvironment } from './index.js';

const KAFKA = { REACH_KAFKA_BROKERS: 'a:9092, [::1]:9093' };
const REDIS = { REACH_REDIS_URL: 'redis://r' };
const dir = '/project';

describe('readEnvironment', () => {
  it('runs embedded on loopback when nothing is set, or set empty', () => {
    expect(readEnvironment({ REACH_REDIS_URL: '', REACH_PORT: ' ', REACH_ADMIN_KEY: '' }, { dir })).toEqual({
      namespace: 'reach',
      dataDir: '/project/.reach',
      host: '127.0.0.1',
      port: 8080,
    });
  });

  it('reads servers without a database, and lets options win', () => {
    const env = { ...KAFKA, ...REDIS, REACH_PORT: '9', REACH_NAMESPACE: 'team-1', REACH_ADMIN_KEY: 'key\n' };
    expect(readEnvironment(env, { dir, data: 'state', port: 0 })).toEqual({
      servers: { kafkaBrokers: ['a:9092', '[::1]:9093'], redisUrl: 'redis://r' },
      namespace: 'team-1',
      dataDir: resolve('state'),
      adminKey: 'key',
      host: '127.0.0.1',
      port: 0,
    });
  });

  it.each([
    [KAFKA, 'Set REACH_REDIS_URL too'],
    [REDIS, 'Set REACH_KAFKA_BROKERS too'],
    [{ REACH_DATABASE_URL: 'postgres://d' }, 'Set REACH_KAFKA_BROKERS and REACH_REDIS_URL too'],
    [{ ...REDIS, REACH_KAFKA_BROKERS: 'kafka' }, 'HOST:PORT'],
    [{ ...KAFKA, REACH_REDIS_URL: 'user:secret@r' }, /^REACH_REDIS_URL must be a URL(?!.*secret)/],
    [{ REACH_NAMESPACE: 'a.b' }, 'REACH_NAMESPACE must be'],
    [{ REACH_PORT: '65536' }, 'REACH_PORT must be'],
  ])('refuses %j', (env, cause) => {
    expect(() => readEnvironment(env, { dir })).toThrow(SetupError);
    expect(() => readEnvironment(env, { dir })).toThrow(cause);
  });
});
