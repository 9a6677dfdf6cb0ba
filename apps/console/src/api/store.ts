import { useEffect, useState } from 'preact/hooks';

/** A value that any code may set and any component may watch. */
export class Store<T> {
  private readonly watchers = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T): void {
    this.value = value;
    for (const watcher of this.watchers) watcher();
  }

  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }
}

export function useStore<T>(store: Store<T>): T {
  const [, setSeen] = useState(store.value);
  useEffect(() => {
    const look = (): void => setSeen(store.value);
    look();
    return store.watch(look);
  }, [store]);
  return store.value;
}
