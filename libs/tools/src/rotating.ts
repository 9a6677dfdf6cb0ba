/** A connection pool or the like, made from a secret and replaced when that secret rotates. */
export class Rotating<T> {
  private current?: { key: string; value: T };

  constructor(
    private readonly open: (key: string) => T,
    /** Lets work that is under way finish. */
    private readonly retire: (value: T) => unknown,
  ) {}

  get(key: string): T {
    if (this.current?.key !== key) {
      void this.close();
      this.current = { key, value: this.open(key) };
    }
    return this.current.value;
  }

  async close(): Promise<void> {
    const last = this.current;
    this.current = undefined;
    try {
      if (last) await this.retire(last.value);
    } catch {
      // A connection that is already broken needs no goodbye.
    }
  }
}
