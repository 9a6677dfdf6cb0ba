import type { JSX } from 'preact';
import { pretty } from '../api/json.js';
import type { RoutesDiff } from '../api/types.js';
import { Badge } from '../ui/parts.js';
import { folded, lineDiff } from './line-diff.js';

const TAGS = { ' ': 'span', '-': 'del', '+': 'ins' } as const;

export function Diff({ routes, reordered }: RoutesDiff): JSX.Element {
  return (
    <div class="stack">
      {reordered && <p>The order of the routes changes.</p>}
      {routes.length === 0 && !reordered && <p class="muted">No route differs.</p>}
      {routes.map(({ routeId, change, before, after }) => (
        <>
          <p class="row">
            <b class="mono">{routeId}</b> <Badge status={change} />
          </p>
          <pre class="diff" tabIndex={0}>
            {folded(lineDiff(pretty(before), pretty(after))).map(([mark, text]) => {
              const Tag = TAGS[mark];
              return <Tag>{`${mark} ${text}`}</Tag>;
            })}
          </pre>
        </>
      ))}
    </div>
  );
}
