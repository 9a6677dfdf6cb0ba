import { Mask } from '#telemetry';
import { maskResult } from './masking.js';

it("masks another server's JSON, prose and resources, and keeps MCP's own fields and every digit", () => {
  const image = { type: 'image', data: 'AAAA', mimeType: 'image/png' };
  const content = [
    { type: 'text', text: '{"ssn":"123-45-6789","id":12345678901234567890}' },
    { type: 'text', text: 'Found 123-45-6789 for pin-1234' },
    { type: 'resource', resource: { uri: 'file:///a', text: 'It is 123-45-6789' } },
    image,
  ];
  const mask = new Mask(['ssn', 'pin', 'type', 'data']);
  expect(maskResult(mask, '{"pin":"pin-1234"}', { content, structuredContent: { type: 'x', n: 1 } })).toEqual({
    content: [
      { type: 'text', text: '{"ssn":"[masked]","id":12345678901234567890}' },
      { type: 'text', text: 'Found [masked] for [masked]' },
      { type: 'resource', resource: { uri: 'file:///a', text: 'It is [masked]' } },
      image,
    ],
    structuredContent: { type: '[masked]', n: 1 },
  });
});

it('hides the whole of a result that is too deep to look through', () => {
  const text = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  expect(maskResult(new Mask(['ssn']), '{}', { content: [{ type: 'text', text }] })).toEqual({
    content: [{ type: 'text', text: '"[masked]"' }],
  });
});
