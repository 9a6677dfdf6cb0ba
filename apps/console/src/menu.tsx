import type { JSX } from 'preact';
import type { Page } from '#views';
import { call } from './api/client.js';
import { useLoad } from './api/load.js';
import { MENU, PAGES, type ConsolePage, type MenuItem } from './pages.js';
import { linkTo } from './ui/place.js';

const EVERY_MS = 60_000;

const itemOf = ({ page, under = page }: ConsolePage): string => under.split('/')[0]!;
const pagesOf = (item: string): ConsolePage[] => PAGES.filter((one) => !one.under && itemOf(one) === item);

export function Menu({ shown }: { shown?: ConsolePage }): JSX.Element {
  return (
    <nav aria-label="Pages">
      {MENU.map((item) => (
        <Item key={item.name} {...item} isCurrent={item.name === (shown && itemOf(shown))} />
      ))}
    </nav>
  );
}

async function anyHasItems(lists: string[], signal: AbortSignal): Promise<boolean> {
  for (const list of lists) if ((await call<Page<unknown>>(list, { signal })).items.length > 0) return true;
  return false;
}

function Item({ name, title, icon, signs, isCurrent }: MenuItem & { isCurrent: boolean }): JSX.Element | null {
  const isInUse = useLoad(name, (signal) => anyHasItems(signs ?? [], signal), signs && EVERY_MS).data;
  if (signs && !isInUse && !isCurrent) return null;
  return (
    <a href={linkTo(pagesOf(name)[0]!.page)} aria-current={isCurrent && 'page'}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={icon} />
      </svg>
      {title}
    </a>
  );
}

/** The other pages of a section. */
export function Subpages({ shown }: { shown: ConsolePage }): JSX.Element | null {
  const pages = pagesOf(itemOf(shown));
  if (pages.length < 2) return null;
  return (
    <nav class="subpages" aria-label="Section">
      {pages.map(({ page, title }) => (
        <a key={page} href={linkTo(page)} aria-current={page === (shown.under ?? shown.page) && 'page'}>
          {title}
        </a>
      ))}
    </nav>
  );
}
