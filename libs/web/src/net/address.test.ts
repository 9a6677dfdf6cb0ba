import { parseRanges, refusedKind } from './address.js';

describe('refusedKind', () => {
  it.each([
    ['127.0.0.1', 'loopback'],
    ['127.255.0.9', 'loopback'],
    ['10.0.0.1', 'private'],
    ['172.31.255.255', 'private'],
    ['192.168.1.1', 'private'],
    ['169.254.10.10', 'linkLocal'],
    ['100.64.0.1', 'carrierGradeNat'],
    ['0.0.0.0', 'unspecified'],
    ['224.0.0.1', 'multicast'],
    ['255.255.255.255', 'broadcast'],
    ['::1', 'loopback'],
    ['::', 'unspecified'],
    ['fe80::1', 'linkLocal'],
    ['fd00::1', 'uniqueLocal'],
    ['::ffff:10.0.0.1', 'private'],
    ['::ffff:7f00:1', 'loopback'],
    ['::7f00:1', 'reserved'],
    ['64:ff9b::a00:1', 'rfc6052'],
    ['2002:a00:1::', '6to4'],
    ['not an address', 'invalid'],
  ])('calls %s %s', (address, kind) => expect(refusedKind(address)).toBe(kind));

  it.each(['93.184.216.34', '172.32.0.1', '2606:2800:220:1::1', '::ffff:93.184.216.34'])('passes %s', (address) =>
    expect(refusedKind(address)).toBeUndefined(),
  );

  it('passes what is allowed and nothing beside it', () => {
    const allowed = parseRanges(['10.1.0.0/16', '127.0.0.1', 'fd00::/8']);
    const kinds = ['10.1.2.3', '::ffff:127.0.0.1', 'fd00::5', '10.2.0.1', '127.0.0.2', '::1'].map((address) =>
      refusedKind(address, allowed),
    );
    expect(kinds).toEqual([undefined, undefined, undefined, 'private', 'loopback', 'loopback']);
  });
});
