import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { session, signOut } from './api/client.js';
import { useStore } from './api/store.js';
import { Menu, Subpages } from './menu.js';
import { PAGES } from './pages.js';
import { Brand, SignIn } from './sign-in.js';
import { Toast, withFields } from './ui/action.js';
import { Empty } from './ui/parts.js';
import { go, place } from './ui/place.js';
import { Theme } from './ui/theme.js';

export function App(): JSX.Element {
  const { key, refusal } = useStore(session);
  return key ? <Shell /> : <SignIn refusal={refusal} />;
}

function Shell(): JSX.Element {
  const here = useStore(place);
  const shown = PAGES.find(({ page }) => page === here.page);
  const { title = 'Not found', View } = shown ?? {};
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
        <Menu shown={shown} />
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
          {shown && <Subpages shown={shown} />}
          {View ? <View key={here.page} {...here} /> : <Empty>There is no such page.</Empty>}
        </main>
      </div>
      <Toast />
    </div>
  );
}
