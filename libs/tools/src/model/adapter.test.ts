import { closedUrl, open, refusedFor, serve } from '../test/harness.js';
import { holdTimeouts } from '../test/timeouts.js';

const env = { KEY: 'sk-model-secret' };
const price = { inputUsdPerMillion: 3, outputUsdPerMillion: 15 };
const entry = (endpoint, more = {}) => ({
  type: 'model',
  provider: 'openai',
  endpoint,
  model: 'm',
  apiKeyEnv: 'KEY',
  price,
  ...more,
});
const hello = { messages: [{ role: 'user', content: 'Hi' }] };
const completion = (content) => ({
  choices: [{ message: { content }, finish_reason: 'stop' }],
  usage: { prompt_tokens: 10, completion_tokens: 2 },
});
const schema = { type: 'object', properties: { id: { type: 'integer' } } };
const conversation = {
  system: 'Be brief.',
  messages: [
    { role: 'user', content: 'Where is it?' },
    { role: 'assistant', toolCalls: [1, 2].map((id) => ({ id: `c${id}`, name: 'find', arguments: { id } })) },
    { role: 'tool', toolCallId: 'c1', content: { at: 'depot' } },
    { role: 'tool', toolCallId: 'c2', content: 'gone', isError: true },
  ],
  tools: [
    { type: 'function', function: { name: 'find', description: 'd', parameters: schema } },
    { name: 'cancel', input_schema: schema },
  ],
  toolChoice: 'required',
  maxTokens: 50,
};
const usage = { tokens: 12, costMicroUsd: 60 };
const reply = {
  text: 'It is 晚 [REDACTED] ok',
  toolCalls: [{ id: 'c3', name: 'cancel', arguments: { id: 2n ** 60n } }],
  finishReason: 'tool_calls',
  model: 'm',
  usage: { inputTokens: 10, outputTokens: 2, ...usage },
};
const pieces = ['It is 晚', ' sk-model', '-secret ok'];
const args = ['{"id":1152921', '504606846976}'];

/** Writes a few bytes at a time, so that lines and characters are split. */
async function stream(response, events) {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const lines = events.map((event) => `: ping\r\ndata: ${event === '[DONE]' ? event : JSON.stringify(event)}\r\n\r\n`);
  const bytes = Buffer.from(lines.join(''));
  for (let at = 0; at < bytes.length; at += 2) response.write(bytes.subarray(at, at + 2));
  response.end();
}
const delta = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }] });

const PROVIDERS = {
  openai: {
    request: {
      url: '/v1/chat/completions',
      headers: { authorization: `Bearer ${env.KEY}` },
      body: {
        model: 'm',
        max_tokens: 50,
        tool_choice: 'required',
        messages: [
          { role: 'system', content: 'Be brief.' },
          { role: 'user', content: 'Where is it?' },
          {
            role: 'assistant',
            content: null,
            tool_calls: [1, 2].map((id) => ({
              id: `c${id}`,
              type: 'function',
              function: { name: 'find', arguments: `{"id":${id}}` },
            })),
          },
          { role: 'tool', tool_call_id: 'c1', content: '{"at":"depot"}' },
          { role: 'tool', tool_call_id: 'c2', content: 'gone' },
        ],
        tools: [conversation.tools[0], { type: 'function', function: { name: 'cancel', parameters: schema } }],
      },
    },
    whole: {
      ...completion(''),
      choices: [
        {
          message: {
            content: pieces.join(''),
            tool_calls: [{ id: 'c3', function: { name: 'cancel', arguments: args.join('') } }],
          },
          finish_reason: 'tool_calls',
        },
      ],
    },
    events: [
      ...pieces.map((content) => delta({ content })),
      delta({ tool_calls: [{ index: 0, id: 'c3', function: { name: 'cancel', arguments: '' } }] }),
      ...args.map((piece) => delta({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
      delta({}, 'tool_calls'),
      { ...completion(''), choices: [] },
      '[DONE]',
    ],
  },
  anthropic: {
    request: {
      url: '/v1/messages',
      headers: { 'x-api-key': env.KEY, 'anthropic-version': '2023-06-01' },
      body: {
        model: 'm',
        max_tokens: 50,
        system: 'Be brief.',
        tool_choice: { type: 'any' },
        messages: [
          { role: 'user', content: [{ type: 'text', text: 'Where is it?' }] },
          {
            role: 'assistant',
            content: [1, 2].map((id) => ({ type: 'tool_use', id: `c${id}`, name: 'find', input: { id } })),
          },
          {
            role: 'user',
            content: [
              { type: 'tool_result', tool_use_id: 'c1', content: '{"at":"depot"}' },
              { type: 'tool_result', tool_use_id: 'c2', content: 'gone', is_error: true },
            ],
          },
        ],
        tools: [{ name: 'find', description: 'd', input_schema: schema }, conversation.tools[1]],
      },
    },
    whole: {
      content: [
        { type: 'text', text: pieces.join('') },
        { type: 'tool_use', id: 'c3', name: 'cancel', input: { id: 2n ** 60n } },
      ],
      stop_reason: 'tool_use',
      usage: { input_tokens: 4, cache_read_input_tokens: 6, output_tokens: 2 },
    },
    events: [
      { type: 'message_start', message: { content: [], usage: { input_tokens: 10, output_tokens: 1 } } },
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } },
      ...pieces.map((text) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } })),
      {
        type: 'content_block_start',
        index: 1,
        content_block: { type: 'tool_use', id: 'c3', name: 'cancel', input: {} },
      },
      ...args.map((partial_json) => ({
        type: 'content_block_delta',
        index: 1,
        delta: { type: 'input_json_delta', partial_json },
      })),
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 2 } },
      { type: 'message_stop' },
    ],
  },
};

describe.each(Object.entries(PROVIDERS))('%s', (provider, { request, whole, events }) => {
  it('translates a conversation with tools, and accounts for it', async () => {
    const { url, hits } = await serve(() => whole);
    const result = await open(entry(`${url}/v1`, { provider }), { env }).call(conversation);
    expect(result.value).toEqual(reply);
    expect(result.usage).toEqual(usage);
    expect(hits[0]).toMatchObject({ url: request.url, headers: request.headers });
    expect(JSON.parse(hits[0].body)).toEqual(request.body);
  });

  it('streams the same answer, with a secret split across chunks hidden', async () => {
    const { url, hits } = await serve((_hit, response) => stream(response, events));
    const chunks = [];
    const result = await open(entry(url, { provider }), { env }).call(conversation, {
      onChunk: (text) => chunks.push(text),
    });
    expect(result.value).toEqual(reply);
    expect(chunks.join('')).toBe(reply.text);
    expect(chunks.length).toBeGreaterThan(2);
    expect(JSON.parse(hits[0].body).stream).toBe(true);
  });

  it.each([[[]], [[{ type: 'error', error: { message: 'Overloaded' } }]]])(
    'fails a stream cut short by %j',
    async (last) => {
      const { url, hits } = await serve((_hit, response) => stream(response, [...events.slice(0, 3), ...last]));
      const tools = [entry(url, { provider, fallbacks: ['b'], fallbackReply: 'Sorry' }), entry(url, { toolId: 'b' })];
      const result = await open(tools, { env }).call(hello, { onChunk: () => undefined });
      expect(result.error).toMatchObject({ code: 'TOOL_FAILED', retryable: true });
      expect(hits).toHaveLength(1);
    },
  );
});

describe('input', () => {
  it.each([
    [{ messages: [] }, 'messages'],
    [{ messages: [{ role: 'user', content: '' }] }, 'messages.0.content'],
    [{ messages: [{ role: 'tool' }] }, 'messages.0.toolCallId'],
    [{ ...hello, tools: [{ name: 'a.b' }] }, 'tools.0.name'],
    [{ ...hello, model: 'dearer' }, 'model'],
    [{ messages: [{ role: 'user', content: '晚'.repeat(400) }] }, 'messages'],
  ])('refuses bad arguments (%#)', async (args, field) => {
    expect(await open(entry(await closedUrl(), { maxInputBytes: 1000 }), { env }).call(args)).toMatchObject(
      refusedFor(field),
    );
  });

  it('trims the oldest turns, then the oldest steps, keeping each call with its result', async () => {
    const { url, hits } = await serve(() => completion('ok'));
    const text = (name) => name.padEnd(200, '.');
    const step = (id) => [
      { role: 'assistant', content: id, toolCalls: [{ id, name: 'f' }] },
      { role: 'tool', toolCallId: id, content: text('result') },
    ];
    const messages = [
      { role: 'user', content: text('old') },
      ...step('a'),
      { role: 'user', content: 'task' },
      ...step('b'),
      ...step('c'),
    ];
    const sent = async (maxInputBytes) => {
      const result = await open(entry(url, { maxInputBytes, whenTooLarge: 'trim' }), { env }).call({
        system: 's',
        messages,
      });
      const kept = JSON.parse(hits.at(-1).body).messages.map(({ content }) => content.replaceAll('.', ''));
      return result.error?.budget ?? `${result.value.trimmedMessages}: ${kept}`;
    };
    expect(await sent(1100)).toBe('3: s,task,b,result,c,result');
    expect(await sent(500)).toBe('5: s,task,c,result');
    expect(await sent(200)).toBe('maxInputBytes');
  });
});

it('goes without a key only where that is optional, and sends one that is set', async () => {
  const { url, hits } = await serve(() => completion('ok'));
  const call = (more) => open([entry(url, more)], { env }).call(hello);
  await expect(call({ apiKeyEnv: 'UNSET' })).resolves.toMatchObject({ error: { code: 'TOOL_DISABLED' } });
  await call({ apiKeyEnv: 'UNSET', apiKeyOptional: true });
  await call({ apiKeyOptional: true });
  expect(hits.map(({ headers }) => headers.authorization)).toEqual([undefined, `Bearer ${env.KEY}`]);
});

describe('fallbacks', () => {
  const chain = (first, second, more = {}) =>
    open(
      [
        entry(first, { fallbacks: ['unset', 'b'], maxOutputTokens: 100, ...more }),
        entry(second, { toolId: 'unset', apiKeyEnv: 'UNSET' }),
        entry(second, { toolId: 'b', model: 'second', maxOutputTokens: 100 }),
      ],
      { env },
    );

  it('moves on from a refusal, which costs nothing', async () => {
    const first = await serve((_hit, response) => void response.writeHead(529).end());
    const second = await serve(() => completion('ok'));
    expect(await chain(first.url, second.url).call({ ...hello, maxTokens: 9999 })).toMatchObject({
      value: { text: 'ok', model: 'second' },
      usage,
    });
    expect(second.hits.map(({ body }) => JSON.parse(body).max_tokens)).toEqual([100]);
  });

  it('shares one deadline between models that hang, within what was reserved', async () => {
    const { url, hits } = await serve(() => undefined);
    holdTimeouts((_call, { budget }) => hits.length >= (budget === 'attemptTimeoutMs' ? 1 : 2));
    const result = await chain(url, url, { timeoutMs: 2000 }).call(hello);
    expect(result.error).toMatchObject({ code: 'TIMEOUT', limit: 2000 });
    expect(hits).toHaveLength(2);
    expect(result.usage).toEqual(result.maxUsage);
    expect(result.maxUsage.tokens).toBeGreaterThan(hits[0].body.length + hits[1].body.length + 200);
  });

  it.each(['hangs', 'is down'])('ends in the fixed reply when every model %s', async (how) => {
    const url = how === 'hangs' ? (await serve(() => undefined)).url : await closedUrl();
    const chunks = [];
    const { call } = chain(url, url, { timeoutMs: 600, fallbackReply: 'Sorry' });
    const result = await call(hello, { onChunk: (text) => chunks.push(text) });
    expect(result.value).toMatchObject({ text: 'Sorry', toolCalls: [], finishReason: 'fallback' });
    expect(chunks).toEqual(['Sorry']);
  });

  it('estimates high when a server reports no usage', async () => {
    const { url } = await serve(() => ({ ...completion('ok'), usage: undefined }));
    const { usage, maxUsage } = await open(entry(url), { env }).call(hello);
    expect(usage.tokens).toBeGreaterThan(12);
    expect(usage.tokens).toBeLessThan(maxUsage.tokens);
  });
});
