import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { openHotState } from '#state';
import { messageOf } from '#support';
import { checkSelector, MAX_INPUT_BYTES, Web, WebError, webUrl, type FieldRule, type Page } from '#web';
import { CommandError, EXIT } from '../errors.js';
import { note, print, printJson } from '../terminal/output.js';

export interface ExtractOptions {
  json?: boolean;
  field: string[];
  allow: string[];
  base?: string;
  timezone?: string;
  ocr?: string;
  browser?: string | true;
  sandbox: boolean;
  timeout: number;
}

/** Inputs that are being read while an earlier one is still to be printed. */
const AHEAD = 4;

/** From `name=selector` or `name:type=selector`. A name given again adds a selector to fall back on. */
function rulesOf(options: readonly string[]): FieldRule[] {
  const rules = new Map<string, FieldRule>();
  for (const option of options) {
    const [, name, type, selector] = /^([a-zA-Z]\w*)(?::(text|number|date|url|list))?=(.+)$/s.exec(option) ?? [];
    if (!name || !selector) throw new CommandError(`--field ${option}: write NAME=SELECTOR or NAME:TYPE=SELECTOR.`);
    checked(`--field ${option}`, () => checkSelector(selector));
    const rule = rules.get(name) ?? { name, type: type as FieldRule['type'], required: true };
    rules.set(name, { ...rule, selectors: [...(rule.selectors ?? []), selector] });
  }
  return [...rules.values()];
}

function checked<T>(option: string, make: () => T): T {
  try {
    return make();
  } catch (error) {
    throw new CommandError(`${option}: ${messageOf(error)}`);
  }
}

async function readOne(web: Web, input: string, rules: FieldRule[], { base, timeout }: ExtractOptions): Promise<Page> {
  const signal = AbortSignal.timeout(timeout);
  if (/^https?:\/\//i.test(input)) {
    const url = webUrl(input);
    if (!url) throw new WebError('INVALID_ARGUMENTS', 'This is not a valid URL without a password.');
    const trip = { signal, until: performance.now() + timeout, timing: { waitedMs: 0 } };
    return (await web.visit(url, { rules }, trip))!.page;
  }
  const bytes = await buffer(input === '-' ? process.stdin : createReadStream(input, { end: MAX_INPUT_BYTES }));
  if (bytes.length > MAX_INPUT_BYTES) throw new WebError('PAGE_TOO_LARGE', `It is over ${MAX_INPUT_BYTES} bytes.`);
  const contentType = /\.html?(\.gz)?$/i.test(input) ? 'text/html' : undefined;
  return (await web.read({ bytes, contentType, url: base }, { rules }, signal)).page;
}

function report(input: string, outcome: Page | Error, { json }: ExtractOptions): void {
  if (!('status' in outcome)) {
    const code =
      outcome instanceof WebError ? outcome.code : outcome.name === 'TimeoutError' ? 'TIMEOUT' : 'UNREADABLE';
    if (json) printJson({ input, error: { code, message: outcome.message } }, 0);
    note(`${input}: ${code}: ${outcome.message}`);
    process.exitCode = EXIT.failed;
    return;
  }
  const { title, fields, markdown, missing, notes } = outcome;
  const head = [...(title ? [`# ${title}`] : []), ...Object.entries(fields).map((field) => field.join(': '))];
  if (json) printJson({ input, ...outcome }, 0);
  else print([...head, ...(head.length > 0 ? [''] : []), ...markdown.split('\n')]);
  if (missing.length === 0) return;
  note(`${input}: manual_feedback: found no ${missing.join(', ')}. ${notes.join(' ')}`);
  process.exitCode ||= EXIT.unfinished;
}

export async function extract(inputs: string[], options: ExtractOptions): Promise<void> {
  const { allow, timezone, ocr, browser, sandbox, base } = options;
  const rules = rulesOf(options.field);
  checked('--timezone', () => new Intl.DateTimeFormat('en', { timeZone: timezone }));
  if (base && !webUrl(base)) throw new CommandError('--base: it must be an http(s) URL.');
  const hot = await openHotState({ kind: 'memory', maxClaims: 1 });
  const chromium = browser ? { path: browser === true ? undefined : browser, sandbox } : undefined;
  const settings = { allowAddresses: allow, timezone, ocrLanguages: ocr, browser: chromium };
  const web = checked('--allow', () => new Web(hot, 'extract', settings));
  const printed: Promise<void>[] = [];
  try {
    for (const input of inputs) {
      await printed.at(-AHEAD);
      const outcome = readOne(web, input, rules, options).catch((error: Error) => error);
      printed.push(Promise.all([outcome, printed.at(-1)]).then(([result]) => report(input, result, options)));
    }
    await printed.at(-1);
  } finally {
    await Promise.all([web.close(), hot.close()]);
  }
}
