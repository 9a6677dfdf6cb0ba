import { existsSync } from 'node:fs';
import type { Browser as Chromium, Route } from 'playwright-core';
import { messageOf } from '#support';
import { optional, WebError } from '../error.js';
import { webUrl } from '../url.js';
import type { Answer } from './transport.js';

export interface BrowserOptions {
  path?: string;
  sandbox?: boolean;
}

const DEFAULT_PATH = '/usr/bin/chromium';
/** The browser can resolve nothing, not even a literal address, so it cannot go round the guard. */
const NO_NETWORK = [
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
];
const NEEDED = new Set(['script', 'xhr', 'fetch']);
const MAX_REQUESTS = 60;
const MAX_PAGES = 2;
const SETTLE_MS = 15_000;
const IDLE_MS = 60_000;

/** Runs a page's scripts in headless Chromium. All that they load is fetched for them, by the guarded fetcher. */
export class Browser {
  private chromium?: Promise<Chromium>;
  private readonly lanes = Array.from({ length: MAX_PAGES }, (): Promise<unknown> => Promise.resolve());
  private users = 0;
  private idle?: NodeJS.Timeout;

  constructor(
    private readonly options: BrowserOptions,
    private readonly limits: { userAgent: string; maxBytes: number },
  ) {}

  /** The page's HTML once its network has gone quiet. */
  render(page: Answer, load: (url: string) => Promise<Answer>, signal: AbortSignal): Promise<string> {
    clearTimeout(this.idle);
    this.users++;
    const rendered = this.lanes.shift()!.then(() => this.renderNow(page, load, signal));
    this.lanes.push(rendered.catch(() => undefined));
    return rendered.finally(() => {
      if (--this.users === 0) this.idle = setTimeout(() => void this.close(), IDLE_MS).unref();
    });
  }

  private async renderNow(page: Answer, load: (url: string) => Promise<Answer>, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    const { userAgent, maxBytes } = this.limits;
    const chromium = await (this.chromium ??= this.launch()).catch((error: unknown) => {
      this.chromium = undefined;
      throw error;
    });
    const context = await chromium.newContext({ userAgent, serviceWorkers: 'block', acceptDownloads: false });
    const close = (): void => void context.close().catch(() => undefined);
    signal.addEventListener('abort', close);
    let requests = 0;
    const serve = async (route: Route): Promise<void> => {
      const request = route.request();
      const url = webUrl(request.url());
      const isNeeded = url && request.method() === 'GET' && NEEDED.has(request.resourceType());
      if (requests > 0 && (!isNeeded || requests > MAX_REQUESTS)) return route.abort('aborted');
      const { headers, bytes } = requests++ === 0 ? page : await load(url!);
      const kept = ['content-type', 'access-control-allow-origin'].map((name) => [name, headers[name] ?? '']);
      await route.fulfill({ headers: Object.fromEntries(kept) as Record<string, string>, body: bytes });
    };
    try {
      signal.throwIfAborted();
      await context.route(/./, (route) => serve(route).catch(() => route.abort().catch(() => undefined)));
      const tab = await context.newPage();
      await tab.goto(page.url, { waitUntil: 'commit' });
      // Some pages never go quiet, or never show text. What they show by then is read. On a busy machine the network
      // can be quiet merely because a script has yet to run, so text is waited for as well.
      await Promise.allSettled([
        tab.waitForLoadState('networkidle', { timeout: SETTLE_MS }),
        tab.waitForFunction('!!document.body?.innerText.trim()', undefined, { timeout: SETTLE_MS, polling: 100 }),
      ]);
      const html = await tab.evaluate<string>(`document.documentElement.outerHTML.slice(0, ${maxBytes + 1})`);
      if (html.length > maxBytes) throw new WebError('PAGE_TOO_LARGE', `The page grew beyond ${maxBytes} characters.`);
      return html;
    } finally {
      signal.removeEventListener('abort', close);
      close();
    }
  }

  private async launch(): Promise<Chromium> {
    const { path = DEFAULT_PATH, sandbox = true } = this.options;
    const { chromium } = await optional(import('playwright-core'), 'Running a page in a browser', 'playwright-core');
    if (!existsSync(path)) throw new WebError('NOT_INSTALLED', `There is no ${path}. Run: apt-get install chromium`);
    const signals = { handleSIGINT: false, handleSIGTERM: false, handleSIGHUP: false };
    const env = { PATH: process.env.PATH ?? '' };
    const browser = await chromium
      .launch({ executablePath: path, chromiumSandbox: sandbox, args: NO_NETWORK, env, ...signals })
      .catch((error: unknown) => {
        const advice = sandbox ? ' Its sandbox needs a user other than root, and user namespaces.' : '';
        throw new WebError('NOT_INSTALLED', `Chromium did not start.${advice} ${messageOf(error).split('\n')[0]}`);
      });
    const launched = this.chromium;
    return browser.on('disconnected', () => this.chromium === launched && (this.chromium = undefined));
  }

  async close(): Promise<void> {
    clearTimeout(this.idle);
    const { chromium } = this;
    this.chromium = undefined;
    await chromium?.then((browser) => browser.close()).catch(() => undefined);
  }
}
