import type { JSX } from 'preact';
import type { Page } from '#views';
import { useGet } from '../api/load.js';
import type { RouteState } from '../api/types.js';
import { Pause } from '../operate/pause.js';
import { Badge, Card, Empty, Loaded, Table } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';

export function RouteStates(): JSX.Element {
  return (
    <Card title="In force">
      <Loaded from={useGet<Page<RouteState>>('routes', 5000)}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>No routes.</Empty>
          ) : (
            <Table columns={['Route', 'Status', 'Held', 'Work']}>
              {items.map(({ routeId, status, held }) => (
                <tr key={routeId}>
                  <td class="clip wide">
                    <a href={linkTo('events', { routeId })}>{routeId}</a>
                  </td>
                  <td>
                    <Badge status={status} />
                  </td>
                  <td>{held}</td>
                  <td>
                    <Pause kind="routes" id={routeId} isPaused={status === 'paused'} />
                  </td>
                </tr>
              ))}
            </Table>
          )
        }
      </Loaded>
    </Card>
  );
}
