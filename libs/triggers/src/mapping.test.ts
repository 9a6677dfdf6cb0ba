import fc from 'fast-check';
import type { KafkaTrigger } from '#config';
import { IdMaker } from '#events';
import { Mapping } from './mapping.js';
import { RecordSignal } from './record.js';

const OTHERS = [
  { triggerId: 'stripe', type: 'webhook' },
  { triggerId: 'hub', type: 'webhook', source: 'github/${payload.repo}' },
];

function map(value: string | Buffer | null, rest: Partial<KafkaTrigger> = {}, headers = {}) {
  const trigger: KafkaTrigger = { triggerId: 'orders', type: 'kafka', topic: 't', ...rest };
  const record = { offset: '7', timestamp: '1000', key: Buffer.from('k'), headers };
  const signal = new RecordSignal(trigger, 2, { ...record, value: value === null ? null : Buffer.from(value) });
  const { accepted, payload } = new Mapping(trigger, { eventBytes: 1000, nesting: 8 }, () => [trigger, ...OTHERS]).map(
    new IdMaker().next(),
    signal,
  );
  return { ...accepted.event, error: accepted.error?.message, payload };
}

describe('mapping a signal', () => {
  it("lets a record choose neither another trigger's source nor one outside the list", () => {
    const from = (source, rest = {}) => {
      const headers = Object.entries({ ce_specversion: '1.0', ce_id: '1', ce_type: 'T', ce_source: source });
      return map('{}', rest, Object.fromEntries(headers.map(([name, text]) => [name, Buffer.from(text)])));
    };
    expect(from('/shop', { sources: ['/shop'] })).toMatchObject({ source: '/shop', error: undefined });
    expect(from('/till', { sources: ['/shop'] }).error).toContain('not in its sources');
    expect(from('stripe').error).toContain('belongs to trigger "stripe"');
    expect(from('github/a').error).toContain('belongs to trigger "hub"');
    expect(map('{"s":"stripe"}', { source: '${payload.s}' }).eventType).toBe('SIGNAL_UNMAPPED');
    expect(from('stripe', { source: 'stripe' }).error).toBeUndefined();
  });

  it('fills templates with every digit', () => {
    const templates = { eventType: '${headers.X-Kind}', bizKey: 'o-${payload.id}', orderKey: '${record.key}' };
    expect(map('{\n\t"id": 9007199254740993\n}', templates, { 'x-KIND': Buffer.from('PAID') })).toMatchObject({
      eventType: 'PAID',
      source: 'orders',
      bizKey: 'o-9007199254740993',
      orderKey: 'k',
      occurredAt: 1000,
      payload: '{"id": 9007199254740993}',
    });
  });

  it('stores any JSON on one line with its meaning intact', () => {
    const intact = fc.property(fc.jsonValue({ maxDepth: 2, stringUnit: 'binary' }), (inner) => {
      const { payload, error } = map(`\uFEFF ${JSON.stringify([inner], undefined, '\t')}\r\n`);
      fc.pre(!error?.includes('eventBytes'));
      expect(payload).not.toMatch(/[\t\n]/);
      expect(JSON.parse(payload)).toEqual(JSON.parse(JSON.stringify({ value: [inner] })));
    });
    fc.assert(intact, { seed: 5 });
  });

  it('leaves out an optional key that is absent', () => {
    expect(map('{}', { orderKey: '${payload.user?}' })).not.toHaveProperty('orderKey');
  });

  it('gives a tombstone the templates that need no payload', () => {
    expect(map(null, { eventType: 'ORDER', bizKey: '${payload.id}', orderKey: '${record.key}' })).toMatchObject({
      eventType: 'TOMBSTONE',
      bizKey: 't:2:7:1000',
      orderKey: 'k',
      payload: '{"key":"k"}',
    });
  });

  it.each([
    ['{}', 'bizKey: payload.id is missing'],
    ['{"id":""}', 'bizKey: payload.id is empty'],
    ['{"id":{}}', 'bizKey: payload.id must be a string'],
    ['{"id":1,"from":"reach"}', 'kept for platform events'],
    ['{"id":', 'Not valid JSON'],
    [Buffer.from([0, 255, 1]), 'not UTF-8'],
    [`{"id":"${'x'.repeat(1000)}"}`, 'limits.eventBytes'],
    ['['.repeat(9) + ']'.repeat(9), 'limits.nesting'],
  ])('makes a dead letter with the bytes and no credential (%#)', (value, cause) => {
    const headers = { authorization: Buffer.from('secret'), 'content-type': Buffer.from('a/b') };
    const letter = map(value, { bizKey: '${payload.id}', source: '${payload.from?}' }, headers);
    expect(letter).toMatchObject({ eventType: 'SIGNAL_UNMAPPED', error: expect.stringContaining(cause) });
    expect(JSON.parse(letter.payload)).toEqual({
      triggerId: 'orders',
      record: { topic: 't', partition: 2, offset: '7', key: 'k' },
      headers: { 'content-type': 'a/b' },
      length: value.length,
      base64: Buffer.from(value).toString('base64'),
    });
  });
});
