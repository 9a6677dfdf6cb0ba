import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../api/client.js';
import { useGet } from '../api/load.js';
import type { RoutesDiff } from '../api/types.js';
import { Action } from '../ui/action.js';
import { moment } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Card, Loaded } from '../ui/parts.js';
import { Diff } from './diff.js';

interface Revision {
  revision: number;
  at: number;
  actor: string;
  origin: string;
}

interface InForce {
  etag: string;
  revision: number;
}

export function History({ inForce }: { inForce: InForce }): JSX.Element {
  return (
    <Card title="History">
      <Paged<Revision> path="config/revisions" empty="No revisions yet.">
        {(items) => items.map((item) => <Entry key={item.revision} {...item} inForce={inForce} />)}
      </Paged>
    </Card>
  );
}

function Entry({ revision, at, actor, origin, inForce }: Revision & { inForce: InForce }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const path = `config/revisions/${revision}`;
  const rollBack = (): Promise<string> =>
    call(`${path}/rollback`, { method: 'POST', ifMatch: inForce.etag }).then(
      () => `The routes of revision ${revision} are in force.`,
    );
  return (
    <details class="revision" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <b>Revision {revision}</b> <span class="muted">{[...new Set([moment(at), actor, origin])].join(' · ')}</span>{' '}
        {revision === inForce.revision && <span class="badge good">in force</span>}
      </summary>
      {isOpen && (
        <div class="stack detail">
          {revision !== inForce.revision && (
            <div class="row">
              <Action label="Roll back" question={`Return to the routes of revision ${revision}?`} run={rollBack}>
                <StoredDiff path={`${path}/diff?from=${inForce.revision}`} />
              </Action>
            </div>
          )}
          <StoredDiff path={`${path}/diff`} />
        </div>
      )}
    </details>
  );
}

function StoredDiff({ path }: { path: string }): JSX.Element {
  return <Loaded from={useGet<RoutesDiff>(path)}>{(diff) => <Diff {...diff} />}</Loaded>;
}
