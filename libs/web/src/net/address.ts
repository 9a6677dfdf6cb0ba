import ipaddr from 'ipaddr.js';

type Range = ReturnType<typeof ipaddr.parseCIDR>;

/** The only part of IPv6 that is given out. It leaves out `::/96`, which ipaddr.js calls unicast. */
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** From addresses and CIDR ranges. */
export function parseRanges(entries: readonly string[]): Range[] {
  return entries.map((entry) =>
    ipaddr.parseCIDR(entry.includes('/') ? entry : `${entry}/${entry.includes(':') ? 128 : 32}`),
  );
}

/** What kind of address this is, such as `loopback`, unless it is public or allowed. */
export function refusedKind(text: string, allowed: readonly Range[] = []): string | undefined {
  if (!ipaddr.isValid(text)) return 'invalid';
  const address = ipaddr.process(text);
  if (allowed.some((range) => range[0].kind() === address.kind() && address.match(range))) return undefined;
  const kind = address.range();
  if (kind !== 'unicast') return kind;
  return address.kind() === 'ipv6' && !address.match(GLOBAL_IPV6) ? 'reserved' : undefined;
}
