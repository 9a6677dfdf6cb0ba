import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeProject } from '#dev/rig';
import { locateGateway } from './locate.js';

const dir = writeProject({ '.reach/gateway.url': 'http://127.0.0.1:7001\n', '.reach/admin.key': 'stored\n' });
afterAll(() => rmSync(dir, { recursive: true }));

it('prefers options to variables, and those to the data folder', () => {
  const env = {
    REACH_URL: 'https://gateway.test/reach/',
    REACH_PORT: '7002',
    REACH_API_KEY: 'api',
    REACH_ADMIN_KEY: 'admin',
  };
  expect([
    locateGateway({ dir, url: 'http://127.0.0.1:7003', key: 'given' }, env),
    locateGateway({ dir }, env),
    locateGateway({ dir }, { REACH_HOST: '::1', REACH_ADMIN_KEY: 'admin' }),
    locateGateway({ dir }, {}),
    locateGateway({ dir: '.', data: join(dir, '.reach') }, { REACH_HOST: '0.0.0.0', REACH_PORT: '7001' }),
  ]).toEqual([
    { url: 'http://127.0.0.1:7003', key: 'given' },
    { url: 'https://gateway.test/reach', key: 'api' },
    { url: 'http://[::1]:8080', key: 'admin' },
    { url: 'http://127.0.0.1:7001', key: 'stored' },
    { url: 'http://127.0.0.1:7001', key: 'stored' },
  ]);
});

it.each([{ REACH_URL: 'http://127.0.0.1:7001/other' }, { REACH_PORT: '7002' }, { REACH_HOST: 'gateway.test' }])(
  'keeps the stored key from %j',
  (env) => expect(() => locateGateway({ dir }, env)).toThrow('is sent only to http://127.0.0.1:7001'),
);

it('says what is wrong with an address or a key', () => {
  expect(() => locateGateway({ dir, url: 'localhost:8080' }, {})).toThrow('must be a URL');
  expect(() => locateGateway({ dir, key: 'a\nb' }, {})).toThrow('printable ASCII');
  expect(() => locateGateway({ dir: join(dir, 'none') }, {})).toThrow('run "reach start" first');
});
