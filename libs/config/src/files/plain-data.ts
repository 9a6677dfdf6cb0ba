import { isJsonObject, type JsonObject } from '#json';
import type { Path, Problem } from '../problem.js';
import { origins, type Locate, type Origin } from './places.js';
import { checkDepth, SyntaxFault, type Syntax } from './syntax.js';

/** Values and characters after aliases are expanded, each value counting as `VALUE_SIZE` characters. */
const MAX_EXPANDED_SIZE = 16 * 1024 * 1024;
const VALUE_SIZE = 32;

/** Turns one file's syntax into plain data, and records where each part was written. */
export class PlainData {
  readonly problems: Problem[] = [];
  private size = 0;

  constructor(private readonly locate: Locate) {}

  build(syntax: Syntax, path: Path = [], depth = 1): unknown {
    const { offset } = syntax;
    this.spend(VALUE_SIZE, offset);
    if (syntax.kind === 'scalar') return this.scalar(syntax.value, offset);
    checkDepth(depth, offset);
    const origin: Origin = { locate: this.locate, path, offset, offsets: new Map() };
    const value =
      syntax.kind === 'object'
        ? this.object(syntax, origin, depth)
        : syntax.items.map((item, at) => {
            origin.offsets.set(at, item.offset);
            return this.build(item, [...path, at], depth + 1);
          });
    origins.set(value, origin);
    return value;
  }

  private spend(size: number, offset: number): void {
    this.size += size;
    if (this.size > MAX_EXPANDED_SIZE)
      throw new SyntaxFault(offset, 'too many values, counting what aliases expand to');
  }

  private scalar(value: unknown, offset: number): unknown {
    if (typeof value === 'string') this.spend(value.length, offset);
    if (typeof value === 'number' && !Number.isFinite(value)) throw new SyntaxFault(offset, 'not a finite number');
    return value;
  }

  private object(
    { members, merged }: Syntax & { kind: 'object' },
    { path, offsets }: Origin,
    depth: number,
  ): JsonObject {
    const entries = new Map<string, unknown>();
    for (const { key, offset, value } of members) {
      this.spend(key.length, offset);
      const first = offsets.get(key);
      if (first === undefined) {
        offsets.set(key, offset);
        entries.set(key, this.build(value, [...path, key], depth + 1));
      } else {
        const message = `duplicate key, first set on line ${this.locate(first).line}`;
        this.problems.push({ place: this.locate(offset, [...path, key]), message });
      }
    }
    for (const source of merged.flatMap((syntax) => (syntax.kind === 'list' ? syntax.items : syntax))) {
      const defaults = this.build(source, path, depth + 1);
      if (!isJsonObject(defaults)) throw new SyntaxFault(source.offset, '<< merges only objects');
      for (const [key, offset] of origins.get(defaults)!.offsets) {
        if (offsets.has(key)) continue;
        offsets.set(key, offset);
        entries.set(key as string, defaults[key]);
      }
    }
    // fromEntries makes `__proto__` an ordinary key, which assignment would not.
    return Object.fromEntries(entries);
  }
}
