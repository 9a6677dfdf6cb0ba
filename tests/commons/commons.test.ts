import { MODES } from '#dev/rig';
import { arbitration } from './arbitration.js';
import { faults } from './faults.js';
import { Commons } from './fixture.js';
import { memory } from './memory.js';
import { rules } from './rules.js';

describe.each(MODES)('%s', (mode) => {
  const commons = new Commons();
  beforeAll(() => commons.start(mode), 120_000);
  afterAll(() => commons.close());

  describe('shared memory', () => memory(commons, mode));
  describe('claims', () => {
    afterEach(() => commons.reset());
    arbitration(commons);
    if (mode === 'embedded') rules(commons);
    faults(commons, mode);
  });
});
