import type { JSX } from 'preact';
import { counted } from '#views';
import type { RoutesDiff } from '../api/types.js';
import { EventLink } from '../ui/parts.js';
import { Diff } from './diff.js';

interface Destination {
  routeIds: string[];
  agents: string[];
}

export interface DryRun {
  diff: RoutesDiff;
  warnings: string[];
  examined: number;
  affected: number;
  shifts: { before: Destination; after: Destination; count: number; eventIds: string[] }[];
}

const named = ({ routeIds, agents }: Destination): string =>
  routeIds.length === 0 ? 'no route' : `${routeIds.join(', ')} (${agents.join(', ') || 'no agent'})`;

export function DryRunReport({ diff, warnings, examined, affected, shifts }: DryRun): JSX.Element {
  return (
    <>
      <p class={`notice ${affected > 0 ? 'warn' : 'good'}`}>
        {examined === 0
          ? 'The routes are valid. They were tried on no events.'
          : `${affected} of the last ${counted(examined, 'event')} would have gone elsewhere.`}
      </p>
      {warnings.map((warning) => (
        <p class="notice warn">{warning}</p>
      ))}
      {shifts.map(({ before, after, count, eventIds }) => (
        <p>
          <b>{count}</b> from {named(before)} to <b>{named(after)}</b>, such as <EventLink id={eventIds[0]!} />
        </p>
      ))}
      <Diff {...diff} />
    </>
  );
}
