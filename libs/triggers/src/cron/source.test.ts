import { triggerOfSource } from './source.js';
import { intervalSecOf } from './turn.js';

it.each([
  [{}, 3600],
  [{ intervalSec: 90 }, 90],
  [{ schedule: '@every 2d' }, 172_800],
  [{ schedule: '*/5 * * * *', timezone: 'Asia/Shanghai' }, 300],
])('knows how often a source with %j ticks', (timing, seconds) =>
  expect(intervalSecOf(triggerOfSource({ name: 'news', url: 'https://site.test/', ...timing }))).toBe(seconds),
);
