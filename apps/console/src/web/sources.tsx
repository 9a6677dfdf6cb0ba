import type { JSX } from 'preact';
import { counted, type Page } from '#views';
import { post } from '../api/client.js';
import { useGet } from '../api/load.js';
import { Pause } from '../operate/pause.js';
import { Action } from '../ui/action.js';
import { moment, orDash } from '../ui/format.js';
import { Badge, Empty, Heading, Loaded, Table } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';
import { OutsideLink } from './outside-link.js';
import type { Source } from './types.js';

export function Sources(): JSX.Element {
  return (
    <>
      <Heading title="Sources" note="Agents' ratings set a source's weight, and pause a poor one." />
      <Loaded from={useGet<Page<Source>>('web/sources', 3000)}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>No sources. Add one to the project's sources file.</Empty>
          ) : (
            <Table columns={['Source', 'Health', 'Checked', 'Weight', 'Pages due', 'Work']}>
              {items.map((source) => (
                <SourceRow key={source.name} {...source} />
              ))}
            </Table>
          )
        }
      </Loaded>
    </>
  );
}

function SourceRow(source: Source): JSX.Element {
  const { name, url, health, pausedBy, failures, error, checkedAt, weight, duePages } = source;
  const collect = (): Promise<string> =>
    post(`web/sources/${encodeURIComponent(name)}/collect`).then(() => `${name} is due now.`);
  return (
    <tr>
      <td class="clip wide">
        <a class="strong" href={linkTo('web/tasks', { source: name })}>
          {name}
        </a>
        <p class="aside">
          <OutsideLink url={url} />
        </p>
      </td>
      <td class="roomy">
        <Badge status={health} /> {pausedBy && <Badge status={`paused by ${pausedBy}`} tone="warn" />}
        {health === 'failing' && (
          <p class="aside">
            {failures > 0 && `${counted(failures, 'failure')} in a row: `}
            {error}
          </p>
        )}
      </td>
      <td class="muted">{orDash(checkedAt, moment)}</td>
      <td>{weight.toFixed(2)}</td>
      <td>{duePages}</td>
      <td>
        <div class="row actions">
          {!pausedBy && <Action label="Visit now" run={collect} />}
          <Pause
            kind="web/sources"
            id={name}
            isPaused={pausedBy !== null}
            effect="None of its pages is visited until you resume it, which also forgets its ratings."
          />
        </div>
      </td>
    </tr>
  );
}
