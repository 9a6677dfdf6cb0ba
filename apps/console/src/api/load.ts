import { useEffect, useState } from 'preact/hooks';
import { call } from './client.js';
import { Store, useStore } from './store.js';

export interface Loading<T> {
  data?: T;
  error?: Error;
}

const changes = new Store(0);

/** Has everything on the page loaded again, after an action. */
export const reloadAll = (): void => changes.set(changes.value + 1);

/** Loads what `key` names, and again every `everyMs` while the tab shows. A failure keeps the last answer. */
export function useLoad<T>(key: string, load: (signal: AbortSignal) => Promise<T>, everyMs?: number): Loading<T> {
  const [state, setState] = useState<Loading<T> & { key?: string }>({});
  const change = useStore(changes);
  useEffect(() => {
    const stop = new AbortController();
    let timer: number | undefined;
    const look = async (isFirst = false): Promise<void> => {
      if (isFirst || !document.hidden) {
        const outcome = await load(stop.signal).then(
          (data) => ({ data, error: undefined }),
          (error: Error) => ({ error }),
        );
        if (stop.signal.aborted) return;
        setState((last) => ({ ...(last.key === key && last), key, ...outcome }));
      }
      if (everyMs) timer = window.setTimeout(() => void look(), everyMs);
    };
    void look(true);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, everyMs, change]);
  return state.key === key ? state : {};
}

export function useGet<T>(path: string, everyMs?: number): Loading<T> {
  return useLoad(path, (signal) => call<T>(path, { signal }), everyMs);
}
