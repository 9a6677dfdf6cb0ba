import { precheck, saysItHappened } from './precheck.js';

it.each([
  [true, [true, { found: true }, { id: 0 }, [{ id: 1 }], { rows: [{ exists: true }] }]],
  [false, [false, null, [], { rows: [] }, { id: 1, applied: false }, { rows: [{ exists: false }] }]],
  [undefined, ['no', 0, {}, { id: null }, { found: 'false' }, { rows: [{ count: 0 }] }]],
])('reads these answers as %s', (finding, answers) => {
  expect(answers.map(saysItHappened)).toEqual(answers.map(() => finding));
});

it("takes a 404 for a no only if it is the tool's own", async () => {
  const failingAt = (stage) => {
    const send = async () => ({ ok: false, error: { code: 'TOOL_FAILED', status: 404, stage } });
    return precheck({ resolve: async () => ({ prepare: () => ({ send }) }) }, 'find', 'token', undefined);
  };
  expect(await failingAt('response')).toEqual({ happened: false });
  expect(await failingAt('auth')).toMatchObject({ code: 'TOOL_FAILED', stage: 'precheck' });
});
