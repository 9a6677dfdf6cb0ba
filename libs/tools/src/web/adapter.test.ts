import { toolProblems } from '#config';
import { openHotState } from '#state';
import { open, refusedFor, serve } from '../test/harness.js';

const TEXT = 'The harbour reopened on Monday, three weeks after the storm had closed it to all boats.';
const PAGE = `<title>Harbour</title><p>${TEXT}</p><aside>Tickets cost ¥1,299 each</aside>`;
const price = { name: 'price', type: 'number', required: true };

const site = (body = PAGE, type = 'text/html') =>
  serve(({ url }, response) => (url === '/robots.txt' ? '' : (response.setHeader('content-type', type), body)));

async function openWeb(config = {}, others = [], options = {}) {
  const hot = await openHotState({ kind: 'memory', maxClaims: 1 });
  const tool = { type: 'web', allowAddresses: ['127.0.0.1'], siteRequestsPerSec: 500, ...config };
  return open([tool, ...others], { web: { hot, log: () => undefined, review: async () => 'review-1' }, ...options })
    .call;
}

describe('the web tool', () => {
  it('reads a page, and names what is wrong with a call', async () => {
    const { url } = await site();
    const call = await openWeb();
    expect((await call({ url, fields: [{ ...price, selectors: ['aside'] }] })).value).toMatchObject({
      status: 'ok',
      title: 'Harbour',
      text: TEXT,
      fields: { price: 1299 },
    });
    expect((await call({ url, fields: [price] })).error).toMatchObject({
      code: 'MANUAL_FEEDBACK',
      field: 'price',
      retryable: false,
    });
    expect((await call({ url, fields: [{ ...price, selectors: ['a['] }] })).error).toMatchObject({
      code: 'INVALID_ARGUMENTS',
    });
    expect(await call({ url: 'data:text/plain,x' })).toMatchObject(refusedFor('url'));
    expect(await call({ url, profile: 'absent' })).toMatchObject(refusedFor('profile'));
    expect(await call({ url, allowAddresses: [] })).toMatchObject(refusedFor('allowAddresses'));
  });

  it('refuses loopback by default', async () => {
    const { url, hits } = await site();
    const call = await openWeb({ allowAddresses: undefined });
    expect((await call({ url })).error).toMatchObject({ code: 'ADDRESS_REFUSED', retryable: false });
    expect(hits).toEqual([]);
  });

  it("hides a profile's secret that the site echoes", async () => {
    const { url, hits } = await serve(({ headers }) => `Welcome, holder of ${headers.cookie}.`);
    const profiles = [{ name: 'member', domains: ['127.0.0.1'], headers: { Cookie: 'id=${env.SESSION}' } }];
    const call = await openWeb({ profiles }, [], { env: { SESSION: 'a-long-session-secret' } });
    const { data } = await call({ url, profile: 'member' });
    expect(hits.at(-1).headers.cookie).toBe('id=a-long-session-secret');
    expect(data).toContain('Welcome');
    expect(data).not.toContain('a-long-session-secret');
  });

  it('cuts a long page to fit a result', async () => {
    const { url } = await site('<p>港口在风暴过后重新开放。</p>'.repeat(2000));
    const { value } = await (await openWeb({}, [], { maxResultBytes: 10_000 }))({ url });
    expect(value).toMatchObject({ truncated: true, text: expect.stringMatching(/^港口.{500}/s) });
  });

  it('stops a rule that would run for ever, and goes on working', async () => {
    const { url } = await site();
    const call = await openWeb();
    await call({ url });
    const selectors = ['(some $a in 1 to 99999999, $b in 1 to 99999999 satisfies $a + $b = 0)'];
    expect((await call({ url, fields: [{ name: 'x', selectors }] }, { timeoutMs: 500 })).error.code).toBe('TIMEOUT');
    expect((await call({ url })).value.text).toBe(TEXT);
  });

  it('asks a model only for what is missing, within a reservation', async () => {
    const { url } = await site();
    const choices = [{ message: { content: '{"price":"¥1,299"}' }, finish_reason: 'stop' }];
    const model = await serve((_, response) => {
      response.setHeader('content-type', 'application/json');
      return { choices, usage: { prompt_tokens: 90, completion_tokens: 10 } };
    });
    const call = await openWeb({ model: 'm' }, [
      { toolId: 'm', type: 'model', provider: 'openai', endpoint: model.url, model: 'x' },
    ]);
    expect(await call({ url })).toMatchObject({ ok: true, maxUsage: undefined });
    expect(model.hits).toEqual([]);
    const asked = await call({ url, fields: [price] });
    expect(asked).toMatchObject({
      usage: { tokens: 100 },
      value: { fields: { price: 1299 }, foundBy: { price: 'model' } },
    });
    expect(asked.maxUsage.tokens).toBeGreaterThan(100);
  });

  it('has audio transcribed', async () => {
    const { url } = await site('sound', 'audio/mpeg');
    const service = await serve(() => ({ text: 'Good morning.' }));
    const call = await openWeb({ transcriber: 's' }, [
      { toolId: 's', type: 'http', method: 'POST', effect: 'read', endpoint: service.url },
    ]);
    expect((await call({ url })).value).toMatchObject({ text: 'Good morning.', foundBy: { text: 'transcriber' } });
    expect(JSON.parse(service.hits[0].body)).toEqual({ mediaType: 'audio/mpeg', base64: btoa('sound') });
  });

  it('is checked with the project', () => {
    const profiles = [{ name: 'p', domains: [], headers: { host: 'x', a: '${payload.a}' } }];
    const tool = {
      toolId: 'w',
      type: 'web',
      allowAddresses: ['10.0.0.0/33', '::1'],
      timezone: 'Mars',
      model: 'm',
      profiles,
    };
    expect(
      toolProblems(tool, [tool])
        .map(({ path }) => path.join('.'))
        .sort(),
    ).toEqual(['allowAddresses.0', 'model', 'profiles.0.headers.a', 'profiles.0.headers.host', 'timezone']);
  });
});
