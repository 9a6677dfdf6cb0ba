import type { Claim } from './claim.js';
import { pathsAbove, type ResourceNeed } from './needs.js';

export interface Clash {
  /** The resource that was asked for. */
  resource: string;
  rival: Claim;
}

type ByMode = Record<ResourceNeed['mode'], Claim[]>;
const noClaims = (): ByMode => ({ exclusive: [], shared: [], counted: [] });

/** Claims by path, so that finding a rival takes a step per path segment however many claims there are. */
export class Occupancy {
  private readonly paths = new Map<string, { at: ByMode; below: ByMode; used: number }>();

  constructor(claims: Iterable<Claim> = []) {
    for (const claim of claims) this.add(claim);
  }

  add(claim: Claim): void {
    for (const need of claim.needs) {
      for (const path of [...pathsAbove(need.resource), need.resource]) {
        let node = this.paths.get(path);
        if (!node) this.paths.set(path, (node = { at: noClaims(), below: noClaims(), used: 0 }));
        (path === need.resource ? node.at : node.below)[need.mode].push(claim);
        if (path === need.resource && need.mode === 'counted') node.used += need.amount;
      }
    }
  }

  used(resource: string): number {
    return this.paths.get(resource)?.used ?? 0;
  }

  firstClash(needs: readonly ResourceNeed[]): Clash | undefined {
    const [clash] = this.clashes(needs);
    return clash;
  }

  /** The claims that these needs cannot be held beside. With `always`, also those that count on the same capacity. */
  *clashes(needs: readonly ResourceNeed[], always = false): Generator<Clash> {
    for (const need of needs) {
      const { resource } = need;
      const node = this.paths.get(resource);
      const overlapping = [...pathsAbove(resource).map((path) => this.paths.get(path)?.at), node?.at, node?.below];
      const lists = overlapping.flatMap((claims) =>
        !claims ? [] : need.mode === 'exclusive' ? Object.values(claims) : [claims.exclusive],
      );
      if (node && need.mode === 'counted' && (always || node.used + need.amount > need.capacity))
        lists.push(node.at.counted);
      for (const list of lists) for (const rival of list) yield { resource, rival };
    }
  }
}
