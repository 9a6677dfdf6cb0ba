import type { JSX } from 'preact';
import { counted, type Agent, type Page } from '#views';
import { useGet } from '../api/load.js';
import type { Cause, RouteState, Tool } from '../api/types.js';
import { linkTo } from '../ui/place.js';
import type { Source } from '../web/types.js';

const EVERY_MS = 10_000;
const TOOL_TROUBLE = { open: 'has an open breaker', down: 'is down', paused: 'is paused', disabled: 'is disabled' };

/** What needs a person now, each with a link to where it is dealt with. */
export function Attention({ tools }: { tools: Tool[] }): JSX.Element {
  const agents = useGet<Page<Agent>>('agents', EVERY_MS).data?.items ?? [];
  const causes = useGet<Page<Cause>>('dead-letters/causes', EVERY_MS).data?.items ?? [];
  const routes = useGet<Page<RouteState>>('routes', EVERY_MS).data?.items ?? [];
  const sources = useGet<Page<Source>>('web/sources', EVERY_MS).data?.items ?? [];
  const pending = useGet<Page<unknown>>('confirmations?limit=20', EVERY_MS).data;
  const items: [tone: string, text: string, page: string][] = [];
  for (const [status, tone, noun] of [
    ['manual', 'warn', 'manual event'],
    ['dead', 'bad', 'dead letter'],
  ] as const) {
    const count = causes.reduce((total, cause) => total + (cause.status === status ? cause.count : 0), 0);
    if (count > 0) items.push([tone, counted(count, noun), 'dead-letters']);
  }
  if (pending?.items.length) {
    const text = `${pending.nextCursor ? 'Over ' : ''}${counted(pending.items.length, 'confirmation')} to decide`;
    items.push(['warn', text, 'confirmations']);
  }
  for (const { name, status } of agents)
    if (status !== 'up') items.push(['bad', `${name} ${status === 'paused' ? 'is paused' : 'has no host'}`, 'agents']);
  for (const { entryId, status } of tools)
    if (status !== 'up') items.push(['bad', `${entryId} ${TOOL_TROUBLE[status]}`, 'tools']);
  for (const { routeId, status } of routes)
    if (status === 'paused') items.push(['bad', `The route ${routeId} is paused`, 'routes']);
  const failing = sources.filter(({ health, pausedBy }) => health === 'failing' && !pausedBy).length;
  if (failing > 0) items.push(['warn', counted(failing, 'failing web source'), 'web/sources']);
  return (
    <nav class="row attention" aria-label="Needs attention">
      {items.map(([tone, text, page]) => (
        <a class={`badge ${tone}`} href={linkTo(page)}>
          {text}
        </a>
      ))}
    </nav>
  );
}
