import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError } from '../api/client.js';
import { pretty } from '../api/json.js';
import type { Loading } from '../api/load.js';
import { linkTo } from './place.js';

export interface Parent {
  children?: ComponentChildren;
}

const TONES = {
  good: 'succeeded up closed approved added done live ok healthy promoted won established completion held granted',
  bad: 'dead failed down open absent disabled rejected removed failing failure refused',
  warn: 'manual waiting paused pending unrouted changed reconnecting manual_feedback silent deferred',
  busy: 'running accepted queued newcomer acceptance decision',
};
const TONE_OF = new Map(
  Object.entries(TONES).flatMap(([tone, statuses]) => statuses.split(/\s+/).map((status) => [status, tone])),
);

export const toneOf = (status: string): string => TONE_OF.get(status) ?? 'plain';

export function Badge({ status, tone = toneOf(status) }: { status: string; tone?: string }): JSX.Element {
  return <span class={`badge ${tone}`}>{status}</span>;
}

export function Heading({ title, note, children }: Parent & { title: string; note?: ComponentChildren }): JSX.Element {
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        {note && <p class="muted">{note}</p>}
      </div>
      <div class="row">{children}</div>
    </header>
  );
}

export function Card({ title, aside, children }: Parent & { title: string; aside?: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <div class="row muted">{aside}</div>
      </header>
      {children}
    </section>
  );
}

export function Table({ columns, children }: Parent & { columns: string[] }): JSX.Element {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th scope="col">{column}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export function Empty({ children }: Parent): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Failure({ error, children }: Parent & { error: Error }): JSX.Element {
  const { status, problems } = error instanceof ApiError ? error : { status: 0, problems: [] };
  return (
    <div class="notice bad" role="alert">
      {status === 403 && <strong>This key is not allowed to do that. </strong>}
      {problems.length > 0 ? problems.map((problem) => <p class="mono">{problem}</p>) : error.message} {children}
    </div>
  );
}

/** Shows that something is loading or has failed, and otherwise what `children` makes of it. */
export function Loaded<T>(props: { from: Loading<T>; children: (data: T) => ComponentChildren }): JSX.Element {
  const { data, error } = props.from;
  return (
    <>
      {error && <Failure error={error}>{data !== undefined && 'What is shown may be out of date.'}</Failure>}
      {data !== undefined
        ? props.children(data)
        : !error && (
            <p class="empty loading" role="status">
              Loading…
            </p>
          )}
    </>
  );
}

const SHOWN_CHARACTERS = 20_000;

export function Json({ value }: { value: unknown }): JSX.Element {
  return <Verbatim text={pretty(value)} />;
}

export function Verbatim({ text }: { text: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const isCut = !isWhole && text.length > SHOWN_CHARACTERS;
  return (
    <>
      <pre tabIndex={0}>{isCut ? text.slice(0, SHOWN_CHARACTERS) : text}</pre>
      {isCut && <button onClick={() => setWhole(true)}>Show all {text.length.toLocaleString('en')} characters</button>}
    </>
  );
}

export function EventLink({ id }: { id: string }): JSX.Element {
  return (
    <a class="mono" href={linkTo('event', { id })}>
      {id}
    </a>
  );
}

export function Tabs({ label, tabs, current }: { label: string; tabs: string[][]; current: string }): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(([name, href]) => (
        <a href={href} aria-current={name === current}>
          {name}
        </a>
      ))}
    </nav>
  );
}
