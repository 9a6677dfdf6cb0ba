/**
 * A map for entries that come and go by the thousand each second. V8 links each of a Map's outgrown tables to the next,
 * so once one of them is old, everything that passes through the Map survives until a full collection. Here only an
 * emptied box does.
 */
export class Roster<Key, Value extends object> {
  private readonly boxes = new Map<Key, { value: Value | undefined }>();

  get size(): number {
    return this.boxes.size;
  }

  get(key: Key): Value | undefined {
    return this.boxes.get(key)?.value;
  }

  has(key: Key): boolean {
    return this.boxes.has(key);
  }

  set(key: Key, value: Value): void {
    this.boxes.set(key, { value });
  }

  delete(key: Key): boolean {
    const box = this.boxes.get(key);
    if (box) box.value = undefined;
    return this.boxes.delete(key);
  }

  clear(): void {
    this.boxes.clear();
  }

  *values(): Generator<Value> {
    for (const { value } of this.boxes.values()) yield value!;
  }

  *[Symbol.iterator](): Generator<[Key, Value]> {
    for (const [key, { value }] of this.boxes) yield [key, value!];
  }
}
