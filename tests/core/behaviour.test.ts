import { MODES } from '#dev/rig';
import { apiSuite } from './api.js';
import { durableSuite } from './durable.js';
import { Fixture } from './fixture.js';
import { retrySuite } from './retries.js';
import { routingSuite } from './routing.js';
import { schedulingSuite } from './scheduling.js';

// One file, so that the suites share an install in each mode.
describe.each(MODES)('%s', (mode) => {
  const fixture = new Fixture();
  beforeAll(() => fixture.start(mode), 120_000);
  afterEach(() => fixture.reset());
  afterAll(() => fixture.close());

  describe('the API', () => apiSuite(fixture));
  describe('routing', () => routingSuite(fixture));
  describe('retries and dead letters', () => retrySuite(fixture));
  describe('scheduling', () => schedulingSuite(fixture));
  describe('durable runs', () => durableSuite(fixture));

  it('logged no error of its own', () => {
    expect(
      fixture.install.logs
        .split('\n')
        .filter((line) => line.includes('"level":"error"') || (line && !line.startsWith('{'))),
    ).toEqual([]);
  });
});
