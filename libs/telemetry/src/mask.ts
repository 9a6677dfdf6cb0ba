import type { ReachError } from '#events';
import type { Effect, OpenWait, Snapshot, Span } from '#flows';
import { parseVerbatim, RawJson, stringifyJson, type JsonText } from '#json';
import { maskedStream, type MaskedStream } from './masked-stream.js';

export const MASKED = '[masked]';
/** A shorter value would be found everywhere. */
const MIN_VALUE_LENGTH = 4;
/** So many values are looked for inside other text; the rest only as whole values. */
const MAX_SEARCHED = 100;

/** As the settings have it. */
const MAX_FIELD_LENGTH = 200;

export type Hide = (text: JsonText) => JsonText;

export const hideInText = (hide: Hide, text: string): string => JSON.parse(hide(JSON.stringify(text))) as string;

export const hideInError = (hide: Hide, error: ReachError | undefined): ReachError | undefined =>
  error && { ...error, message: hideInText(hide, error.message) };

const searchedOf = (values: Set<string>): string[] =>
  [...values].slice(0, MAX_SEARCHED).sort((a, b) => b.length - a.length);

const isLeaf = (value: unknown): boolean => typeof value !== 'object' || value === null || value instanceof RawJson;

/** Hides the configured fields in what is shown. It returns copies, so that what runs keeps the real values. */
export class Mask {
  private readonly endings: string[];

  constructor(fields: readonly string[]) {
    this.endings = fields.map((field) => `.${field.toLowerCase()}`);
  }

  get isOn(): boolean {
    return this.endings.length > 0;
  }

  /** Hides the fields, and wherever else the values that they have in this payload turn up. */
  within(payload: JsonText = '{}'): Hide {
    if (!this.isOn) return (text) => text;
    const values = this.valuesIn(payload);
    if (!values) return () => JSON.stringify(MASKED);
    const searched = searchedOf(values);
    const scrub = (leaf: unknown): unknown => {
      if (values.has(String(leaf))) return MASKED;
      if (typeof leaf !== 'string') return leaf;
      // Only the pieces between earlier finds are searched, so that no value is found within the mark itself.
      const without = (text: string, index: number): string =>
        index === searched.length || text.length < MIN_VALUE_LENGTH
          ? text
          : text
              .split(searched[index]!)
              .map((piece) => without(piece, index + 1))
              .join(MASKED);
      return without(leaf, 0);
    };
    return (text) => {
      try {
        return stringifyJson(this.copy(parseVerbatim(text), '', () => undefined, scrub));
      } catch {
        // An executor's value may nest too deeply to be looked through.
        return JSON.stringify(MASKED);
      }
    };
  }

  /** Hides the values that the fields have in `source`, also where one is split between pieces of text. */
  stream(source: JsonText | undefined, emit: (text: string) => void): MaskedStream {
    const values = this.isOn && source ? this.valuesIn(source) : new Set<string>();
    return maskedStream(values ? searchedOf(values) : [], MASKED, values ? emit : () => emit(MASKED));
  }

  snapshot(snapshot: Snapshot): Snapshot {
    if (!this.isOn) return snapshot;
    const { flow, payload } = snapshot;
    const hide = this.within(payload);
    const error = (one: ReachError | undefined): ReachError | undefined => hideInError(hide, one);
    const span = (one: Span): Span => ({
      ...one,
      // Those of a claim quote its resources.
      name: one.kind === 'wait' || one.kind === 'step' ? hideInText(hide, one.name) : one.name,
      args: one.args && hide(one.args),
      error: error(one.error),
    });
    const wait = (one: OpenWait): OpenWait =>
      one.kind === 'event'
        ? { ...one, match: hide(one.match) }
        : { ...one, target: one.target && hideInText(hide, one.target) };
    const runs = flow.runs.map((run) => ({
      ...run,
      output: run.output && hide(run.output),
      error: error(run.error),
      spans: run.spans?.map(span),
      waits: run.waits?.map(wait),
      offer: run.offer && {
        ...run.offer,
        award: run.offer.award && {
          ...run.offer.award,
          changes: run.offer.award.changes?.map(({ resource, change }) => ({
            resource: hideInText(hide, resource),
            change: hideInText(hide, change),
          })),
        },
        earlier: run.offer.earlier?.map((one) => ({ ...one, error: error(one.error) })),
      },
    }));
    const timeline = flow.timeline.map(span);
    return { payload: hide(payload), flow: { ...flow, runs, timeline, error: error(flow.error) } };
  }

  /** A raised event quotes an error, but lacks the payload by which to mask that when it is shown. */
  effect(effect: Effect, payload: JsonText): Effect {
    if (!this.isOn || effect.kind !== 'raise') return effect;
    const error = effect.payload.error as ReachError | undefined;
    return { ...effect, payload: { ...effect.payload, error: hideInError(this.within(payload), error) } };
  }

  /** Undefined if it nests too deeply to be looked through, as a tool's result may. */
  private valuesIn(source: JsonText): Set<string> | undefined {
    const values = new Set<string>();
    const collect = (value: unknown): void => {
      if (!isLeaf(value)) return Object.values(value as object).forEach(collect);
      if (value && value !== true && String(value).length >= MIN_VALUE_LENGTH) values.add(String(value));
    };
    try {
      this.copy(parseVerbatim(source), '', collect, (leaf) => leaf);
      return values;
    } catch {
      return undefined;
    }
  }

  /** MCP servers and models give their data as JSON in a string. One with no field to hide is left as it was written. */
  private copyText(text: string, path: string, found: (value: unknown) => void): string {
    if (!/^\s*[[{]/.test(text)) return text;
    const lowered = text.toLowerCase();
    if (!this.endings.some((ending) => lowered.includes(ending.split('.').at(-1)!))) return text;
    let parsed: unknown;
    try {
      parsed = parseVerbatim(text);
    } catch (error) {
      if (error instanceof RangeError) throw error;
      return text;
    }
    let hasField = false;
    const note = (value: unknown): void => {
      hasField = true;
      found(value);
    };
    const copy = this.copy(parsed, path, note, (leaf) => leaf);
    return hasField ? stringifyJson(copy) : text;
  }

  /** `path` leaves out the positions in lists. */
  private copy(
    value: unknown,
    path: string,
    found: (value: unknown) => void,
    leaf: (value: unknown) => unknown,
  ): unknown {
    if (isLeaf(value)) return leaf(typeof value === 'string' ? this.copyText(value, path, found) : value);
    if (Array.isArray(value)) return value.map((item) => this.copy(item, path, found, leaf));
    const entries = Object.entries(value as object).map(([key, inner]): [string, unknown] => {
      const below = `${path}.${key.toLowerCase()}`.slice(-MAX_FIELD_LENGTH - 1);
      if (!this.endings.some((ending) => below.endsWith(ending))) return [key, this.copy(inner, below, found, leaf)];
      found(inner);
      return [key, MASKED];
    });
    return Object.fromEntries(entries);
  }
}
