import type { HotState } from '#state';
import { messageOf } from '#support';
import { lacksLinks } from './crawl/plan.js';
import { Browser, type BrowserOptions } from './net/browser.js';
import { Fetcher, validatorsOf, type Trip, type Validators } from './net/fetcher.js';
import { DEFAULT_OPTIONS, type NetOptions } from './net/options.js';
import type { Answer } from './net/transport.js';
import { fillFromReply, modelPrompt } from './read/ask-model.js';
import { isListing, missingRules } from './read/fields.js';
import { mediaTypeOf } from './read/format.js';
import { knownLocale } from './read/locale.js';
import { plainContent } from './read/text.js';
import type { FieldRule, Input, Reading } from './read/types.js';
import { Threads } from './threads.js';

export interface WebOptions extends Partial<NetOptions> {
  timezone?: string;
  ocrLanguages?: string;
  browser?: BrowserOptions;
}

/** What to read from a page, and the tools that may help. Each resolves to text. */
export interface Wishes {
  rules?: readonly FieldRule[];
  timezone?: string;
  /** Path patterns. An HTML page with no link to any of them is missing `links`. */
  linksTo?: readonly string[];
  /** The rules describe what a feed or a sitemap leads to, so one of those lacks nothing. */
  followsLists?: boolean;
  askModel?(prompt: object): Promise<string>;
  transcribe?(audio: { mediaType: string; base64: string }): Promise<string>;
}

export interface Page extends Omit<Reading, 'hasScripts' | 'evidence'> {
  /** After redirects. */
  url?: string;
  status: 'ok' | 'manual_feedback';
  /** The required fields that nothing could find. */
  missing: string[];
}

export interface Snapshot {
  contentType?: string;
  encoding: 'text' | 'base64';
  body: string;
}

export interface Result {
  page: Page;
  /** Set with `manual_feedback`. */
  snapshot?: Snapshot;
  validators?: Validators;
}

const MAX_SNAPSHOT_BYTES = 2 ** 20;

/** Fetches and reads pages, falling back step by step while a required field is missing. */
export class Web {
  private readonly fetcher: Fetcher;
  private readonly threads = new Threads<Input, Reading>({ worker: 'read/worker.js', subject: 'it', maxHeapMb: 1024 });
  private readonly browser?: Browser;

  constructor(
    hot: HotState,
    toolId: string,
    private readonly options: WebOptions,
  ) {
    const given = Object.entries(options).filter(([, value]) => value !== undefined);
    const net = { ...DEFAULT_OPTIONS, ...Object.fromEntries(given) };
    this.fetcher = new Fetcher(hot, toolId, net);
    this.browser = options.browser && new Browser(options.browser, net);
  }

  /** Undefined if the page is as the trip's validators describe it. */
  async visit(url: string, wishes: Wishes, trip: Trip): Promise<Result | undefined> {
    const answer = await this.fetcher.fetch(url, trip);
    if (answer.status === 304) return undefined;
    const { bytes, headers } = answer;
    const { maxBytes = DEFAULT_OPTIONS.maxBytes } = this.options;
    const given = {
      bytes,
      contentType: headers['content-type'],
      language: headers['content-language'],
      url: answer.url,
      maxBytes,
    };
    const { signal, until, profile } = trip;
    const load = (part: string): Promise<Answer> =>
      this.fetcher.fetch(part, { signal, until, profile, timing: { waitedMs: 0 } });
    const { browser } = this;
    let validators = validatorsOf(answer);
    const render = (): Promise<string> => {
      // A shell stays as it is while what its scripts draw changes, so a 304 for it would say nothing.
      validators = {};
      return browser!.render(answer, load, signal);
    };
    const result = await this.read(given, { followsLists: !!trip.scheduled, ...wishes }, signal, browser && render);
    trip.timing.parsedAt = Date.now();
    return { ...result, validators };
  }

  async read(
    { language, ...given }: Pick<Input, 'bytes' | 'contentType' | 'url' | 'maxBytes'> & { language?: string },
    { rules, timezone = this.options.timezone, linksTo = [], followsLists, askModel, transcribe }: Wishes,
    signal: AbortSignal,
    render?: () => Promise<string>,
  ): Promise<Result> {
    const clock = { nowMs: Date.now(), timezone, locale: knownLocale(language) };
    const input = { ...given, rules, clock, keepSource: linksTo.length > 0, ocrLanguages: this.options.ocrLanguages };
    const base64 = (most?: number): string => Buffer.from(given.bytes.subarray(0, most)).toString('base64');
    let reading = await this.threads.run(input, signal);
    const lacking = (): FieldRule[] => (followsLists && isListing(reading.format) ? [] : missingRules(reading, rules));
    const missingNames = (): string[] => [
      ...lacking().map(({ name }) => name),
      ...(lacksLinks(linksTo, reading, given.url) ? ['links'] : []),
    ];
    const attempt = async (step: string, work: () => Promise<void>): Promise<void> => {
      if (missingNames().length === 0) return;
      await work().catch((error: unknown) => {
        signal.throwIfAborted();
        reading.notes.push(`The ${step} failed. ${messageOf(error)}`);
      });
    };

    if (reading.format === 'audio') {
      await attempt('transcriber', async () => {
        if (!transcribe) return void reading.notes.push('This is audio, and there is no transcriber.');
        const mediaType = mediaTypeOf(given.contentType).essence;
        Object.assign(reading, plainContent(await transcribe({ mediaType, base64: base64() })));
        if (reading.text) reading.foundBy.text = 'transcriber';
      });
    }
    if (reading.hasScripts) {
      await attempt('browser', async () => {
        if (!render) return void reading.notes.push('The page has scripts, and no browser ran them.');
        const bytes = Buffer.from(await render());
        const { foundBy } = reading;
        reading = await this.threads.run({ ...input, bytes, contentType: 'text/html; charset=utf-8' }, signal);
        for (const name of Object.keys(reading.foundBy))
          if (!Object.hasOwn(foundBy, name)) reading.foundBy[name] = 'browser';
      });
    }
    const pageText = reading.evidence?.pageText || reading.text;
    if (askModel && pageText && lacking().length > 0) {
      await attempt('model', async () => {
        const wanted = lacking();
        fillFromReply(reading, wanted, {
          reply: await askModel(modelPrompt(wanted, pageText)),
          pageText,
          clock: reading.evidence?.clock ?? clock,
        });
      });
    }

    const { hasScripts: _, evidence, ...rest } = reading;
    const missing = missingNames();
    if (lacksLinks(linksTo, reading, given.url))
      rest.notes.push(`No link on this site matches ${linksTo.join(' or ')}.`);
    const page: Page = { url: given.url, status: missing.length > 0 ? 'manual_feedback' : 'ok', ...rest, missing };
    if (missing.length === 0) return { page };
    const body = evidence?.source ?? base64(MAX_SNAPSHOT_BYTES);
    return { page, snapshot: { contentType: given.contentType, encoding: evidence?.source ? 'text' : 'base64', body } };
  }

  async close(): Promise<void> {
    await Promise.all([this.fetcher.close(), this.threads.close(), this.browser?.close()]);
  }
}
