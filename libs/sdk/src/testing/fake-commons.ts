import {
  readChainQuery,
  readFailureFilter,
  readNeeds,
  readOrRefuse,
  readQuery,
  readStatement,
  reportFailures,
  type CommonsAsk,
  type ConsultAsk,
  type EntryFilter,
  type MemoryEntry,
} from '#commons';
import { parseJson, stringifyJson } from '#json';
import type { Answer } from '#runtime';
import type { TestOptions, TestRun } from './types.js';

/** Shared memory as a list, and claims that are granted at once. */
export class FakeCommons {
  private readonly entries: MemoryEntry[] = [];

  constructor(
    private readonly about: Pick<MemoryEntry, 'agent' | 'eventId'>,
    private readonly options: TestOptions,
    private readonly run: TestRun,
  ) {
    for (const entry of options.memory ?? []) this.add({ eventId: 'earlier', ...entry });
  }

  serve(ask: CommonsAsk): Answer {
    if (ask.op === 'release') return {};
    const read = readOrRefuse(() => this.answer(ask, parseJson(ask.input)));
    return read.error ? read : { value: read.value === undefined ? undefined : stringifyJson(read.value) };
  }

  private answer(ask: Exclude<CommonsAsk, { op: 'release' }>, input: unknown): unknown {
    if (ask.op === 'consult') return this.consult(ask.about, input);
    if (ask.op === 'claim') return { token: this.run.claims.push(readNeeds(input, this.options.resources ?? {})) };
    const { key: _key, ...statement } = readStatement(input);
    return void this.run.recorded.push(this.add(statement));
  }

  private consult(about: ConsultAsk['about'], input: unknown): unknown {
    switch (about) {
      case 'query': {
        const { limit, ...filter } = readQuery(input);
        return this.find(filter).slice(0, limit);
      }
      case 'failures': {
        const filter = readFailureFilter(input);
        const [completion] = this.find({ ...filter, kind: 'completion' });
        return reportFailures(this.find({ ...filter, kind: 'failure' }), completion);
      }
      case 'chain': {
        const { eventId = this.about.eventId } = readChainQuery(input);
        const entries = this.find({ eventId }).reverse();
        return { links: [{ eventId, depth: 0, verified: true, entries }], truncated: false };
      }
      case 'conflicts':
        readNeeds(input, this.options.resources ?? {});
        return this.options.conflicts ?? [];
    }
  }

  private add(entry: NonNullable<TestOptions['memory']>[number]): MemoryEntry {
    const entryId = String(this.entries.length + 1).padStart(9, '0');
    this.entries.unshift({ entryId, at: Date.now(), origin: 'agent', ...this.about, ...entry });
    return this.entries[0]!;
  }

  private find({ since = 0, until = Infinity, before = 'z', ...equal }: EntryFilter): MemoryEntry[] {
    const wanted = Object.entries(equal).filter(([, value]) => value !== undefined);
    return this.entries
      .filter(({ at, entryId }) => at >= since && at < until && entryId < before)
      .filter((entry) => wanted.every(([name, value]) => entry[name as keyof MemoryEntry] === value));
  }
}
