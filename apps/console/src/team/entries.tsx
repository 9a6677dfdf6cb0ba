import type { JSX } from 'preact';
import type { MemoryEntry } from '#commons';
import { Facts } from '../ui/figures.js';
import { moment, orDash } from '../ui/format.js';
import { Badge, EventLink, Json, Table } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';

export function Entries({ of }: { of: MemoryEntry[] }): JSX.Element {
  return (
    <Table columns={['Kind', 'Agent', 'What', 'Said by', 'When', 'Causes']}>
      {of.map(({ entryId, at, kind, agent, action, target, reason, related, detail, eventId, origin }) => (
        <tr key={entryId} class="top">
          <td class="kind">
            <Badge status={kind} />
          </td>
          <td class="clip fixed">{orDash(agent || undefined)}</td>
          <td class="wide">
            <details>
              <summary>
                <b>{action}</b> <code>{target}</code> <span class="muted">{reason}</span>
              </summary>
              <div class="stack opened">
                <Facts
                  of={{
                    Event: <EventLink id={eventId} />,
                    Target: target && <a href={linkTo('team/memory', { target })}>{target}</a>,
                    Reason: reason,
                    Related: related?.length
                      ? related.map((id) => (
                          <p>
                            <EventLink id={id} />
                          </p>
                        ))
                      : undefined,
                  }}
                />
                {detail !== undefined && <Json value={detail} />}
              </div>
            </details>
          </td>
          <td class="muted">{origin}</td>
          <td class="muted">{moment(at)}</td>
          <td>
            <a href={linkTo('team/chain', { id: eventId })}>Chain</a>
          </td>
        </tr>
      ))}
    </Table>
  );
}
