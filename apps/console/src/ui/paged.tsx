import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Page } from '#views';
import { query } from '../api/client.js';
import { useGet } from '../api/load.js';
import { Empty, Loaded } from './parts.js';

const PAGE = 50;

interface PagedProps<T> {
  path: string;
  filter?: Parameters<typeof query>[0];
  everyMs?: number;
  empty: string;
  children: (items: T[]) => ComponentChildren;
}

/** One page of a list at a time. Another filter starts at the first page. */
export function Paged<T>(props: PagedProps<T>): JSX.Element {
  return <Pages key={props.path + query(props.filter ?? {})} {...props} />;
}

function Pages<T>({ path, filter, everyMs, empty, children }: PagedProps<T>): JSX.Element {
  const [cursors, setCursors] = useState<string[]>([]);
  const page = useGet<Page<T>>(`${path}?${query({ ...filter, limit: PAGE, cursor: cursors.at(-1) })}`, everyMs);
  return (
    <Loaded from={page}>
      {({ items, nextCursor }) => (
        <>
          {items.length > 0 ? children(items) : <Empty>{empty}</Empty>}
          {(nextCursor || cursors.length > 0) && (
            <div class="row end">
              <button disabled={cursors.length === 0} onClick={() => setCursors(cursors.slice(0, -1))}>
                Previous
              </button>
              <button disabled={!nextCursor} onClick={() => setCursors([...cursors, nextCursor!])}>
                Next
              </button>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
