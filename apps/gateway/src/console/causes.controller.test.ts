import { Mask } from '#telemetry';
import { CausesController } from './causes.controller.js';

it("masks the payload's hidden values in an error", async () => {
  const error = { code: 'FAILED', message: 'Cannot take 078-05-1120' };
  const flow = JSON.stringify({ status: 'dead', event: { eventType: 'A' }, runs: [], timeline: [], error });
  const id = '0'.repeat(26);
  const db = { query: async () => [{ count: 1, first: id, last: id, flow, payload: '{"ssn":"078-05-1120"}' }] };
  const { items } = await new CausesController({ mask: new Mask(['ssn']) }, { db }).list({});
  expect(items).toMatchObject([{ status: 'dead', eventType: 'A', error: { message: 'Cannot take [masked]' } }]);
});
