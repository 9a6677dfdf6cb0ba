import { fieldsIn, InvalidInput, oneOf, textIn, wholeIn } from './input.js';

export const MODES = ['exclusive', 'shared', 'counted'] as const;

/** One resource of a claim. A counted one keeps the capacity that it was asked under, so it can always be met. */
export type ResourceNeed = { resource: string } & (
  { mode: 'exclusive' | 'shared' } | { mode: 'counted'; amount: number; capacity: number }
);

/** The `resources` setting. */
export type Capacities = Readonly<Record<string, { capacity: number }>>;

const MAX_NEEDS = 64;
const MAX_DEPTH = 32;
export const MAX_RESOURCE_LENGTH = 512;

const segmentsOf = (resource: string): string[] => resource.split('/').filter((part) => part !== '' && part !== '.');

/** One spelling for `a/b`, `/a/b/` and `a/./b`. */
export const pathOf = (resource: string): string => segmentsOf(resource).join('/');

export function readResource(given: unknown): string {
  const segments = segmentsOf(textIn('resource', given, MAX_RESOURCE_LENGTH));
  if (segments.length === 0 || segments.length > MAX_DEPTH || segments.includes('..'))
    throw new InvalidInput('resource', `must be a path of 1 to ${MAX_DEPTH} names, none of them "..".`);
  return segments.join('/');
}

/** The paths that contain this one, outermost first. */
export function pathsAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export const covers = (outer: string, inner: string): boolean => inner === outer || inner.startsWith(`${outer}/`);
export const overlap = (a: string, b: string): boolean => covers(a, b) || covers(b, a);

export function ownsAny(ownedResources: readonly string[], needs: readonly ResourceNeed[]): boolean {
  return ownedResources.map(pathOf).some((owned) => needs.some(({ resource }) => covers(owned, resource)));
}

export function capacityOf(capacities: Capacities, path: string): number | undefined {
  return Object.entries(capacities).find(([resource]) => pathOf(resource) === path)?.[1].capacity;
}

/** Takes a path, a `{ resource, mode, amount }`, or a list of either. Equal lists in any order give equal needs. */
export function readNeeds(given: unknown, capacities: Capacities): ResourceNeed[] {
  const list: unknown[] = Array.isArray(given) ? given : [given];
  if (list.length === 0 || list.length > MAX_NEEDS)
    throw new InvalidInput('resources', `must name 1 to ${MAX_NEEDS} resources.`);
  const needs = new Map<string, ResourceNeed>();
  for (const need of list.map((each) => readNeed(each, capacities))) {
    const earlier = needs.get(need.resource);
    if (earlier && (earlier.mode === 'counted' || need.mode === 'counted'))
      throw new InvalidInput('resources', `names "${need.resource}" twice; give its amount once.`);
    if (earlier?.mode !== 'exclusive') needs.set(need.resource, need);
  }
  return [...needs.values()].sort((a, b) => (a.resource < b.resource ? -1 : 1));
}

function readNeed(given: unknown, capacities: Capacities): ResourceNeed {
  const fields =
    typeof given === 'string' ? { resource: given } : fieldsIn('resources', given, ['resource', 'mode', 'amount']);
  const resource = readResource(fields.resource);
  const mode = oneOf('mode', fields.mode ?? (fields.amount === undefined ? 'exclusive' : 'counted'), MODES);
  if (mode !== 'counted') {
    if (fields.amount !== undefined) throw new InvalidInput('amount', `cannot go with mode "${mode}".`);
    return { resource, mode };
  }
  const capacity = capacityOf(capacities, resource);
  if (capacity === undefined)
    throw new InvalidInput(
      'resource',
      `"${resource}" has no capacity; set one under "resources" in reach.config.json.`,
    );
  return { resource, mode, amount: wholeIn('amount', fields.amount ?? 1, 1, capacity), capacity };
}

export function describeNeeds(needs: readonly ResourceNeed[]): string {
  const manner = (need: ResourceNeed): string =>
    need.mode === 'counted' ? ` (${need.amount})` : need.mode === 'shared' ? ' (shared)' : '';
  return needs.map((need) => need.resource + manner(need)).join(', ');
}
