import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { session, signOut } from './api/client.js';
import { useStore } from './api/store.js';
import { EventPage } from './events/event.js';
import { Events } from './events/events.js';
import { Search } from './events/search.js';
import { Agents, Tools } from './operate/catalogue.js';
import { Confirmations } from './operate/confirmations.js';
import { DeadLetters } from './operate/dead-letters.js';
import { Overview } from './overview/overview.js';
import { Routes } from './routes/routes.js';
import { Brand, SignIn } from './sign-in.js';
import { Toast, withFields } from './ui/action.js';
import { Empty } from './ui/parts.js';
import { go, linkTo, place, type Place } from './ui/place.js';
import { Theme } from './ui/theme.js';

/** A page with an icon is in the menu; one without is under Events. */
const PAGES: [page: string, title: string, view: (place: Place) => JSX.Element, icon?: string][] = [
  ['overview', 'Overview', Overview, 'M2 2v12h12M5 10l3-4 2 2 4-5'],
  ['events', 'Events', Events, 'M2 4h6M5 8h7M9 12h5'],
  ['tail', 'Live tail', Events, 'M1 8h3l2-5 4 10 2-5h3'],
  ['dead-letters', 'Dead letters', DeadLetters, 'M8 2l6.500 12h-13zM8 7v3M8 12h0'],
  ['confirmations', 'Confirmations', Confirmations, 'M2 2h12v12H2zM5 8l2 2 4-4'],
  ['routes', 'Routes', Routes, 'M2 8h4l3-4h5M6 8l3 4h5M12 2l2 2-2 2M12 10l2 2-2 2'],
  ['agents', 'Agents', Agents, 'M2 5h12v9H2zM8 2v3M6 9v1M10 9v1'],
  ['tools', 'Tools', Tools, 'M6 2v3M10 2v3M4 5h8v3a4 4 0 01-8 0zM8 12v3'],
  ['event', 'Event', EventPage],
  ['search', 'Search', Search],
];

export function App(): JSX.Element {
  const { key, refusal } = useStore(session);
  return key ? <Shell /> : <SignIn refusal={refusal} />;
}

function Shell(): JSX.Element {
  const here = useStore(place);
  const [, title = 'Not found', View, icon] = PAGES.find(([page]) => page === here.page) ?? [];
  const search = useRef<HTMLInputElement>(null);
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${title} · Agent-Reach`;
    if (document.activeElement !== search.current || here.page === 'event') main.current?.focus();
    scrollTo(0, 0);
  }, [here.page, here.params.id]);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key !== '/' || (event.target as Element).matches('input, textarea, select')) return;
      event.preventDefault();
      search.current?.focus();
      search.current?.select();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
  return (
    <div class="shell">
      <aside>
        <Brand />
        <nav aria-label="Pages">
          {PAGES.filter((entry) => entry[3]).map(([page, name, , path]) => (
            <a href={linkTo(page)} aria-current={page === (icon ? here.page : 'events') && 'page'}>
              <svg viewBox="0 0 16 16" aria-hidden="true">
                <path d={path} />
              </svg>
              {name}
            </a>
          ))}
        </nav>
        <Theme />
        <button onClick={() => signOut()}>Sign out</button>
      </aside>
      <div>
        <form role="search" onSubmit={withFields(({ q }) => q?.trim() && go('search', { q: q.trim() }))}>
          <input
            ref={search}
            name="q"
            type="search"
            aria-label="Find an event"
            placeholder="Find by event id, business key or correlation id"
            autocomplete="off"
            maxLength={1024}
          />
          <kbd>/</kbd>
        </form>
        <main ref={main} tabIndex={-1}>
          {View ? <View key={here.page} {...here} /> : <Empty>There is no such page.</Empty>}
        </main>
      </div>
      <Toast />
    </div>
  );
}
