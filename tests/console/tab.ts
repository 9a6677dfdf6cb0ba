import { chromium, type Browser, type Page } from 'playwright-core';
import { ensurePrograms, find } from '#dev/infra';
import { Install, type Api } from '#dev/rig';

export const MARKUP = '<img src=x onerror=alert(1)>';

/** An install with a signed-in tab on it, for one test file. After each test, the page must have broken no rule. */
export function useTab(setUp: () => Promise<{ project: Record<string, unknown>; env?: Record<string, string> }>) {
  let browser: Browser;
  const faults: string[] = [];
  const urls: string[] = [];
  const tab = {
    install: undefined as unknown as Install,
    api: undefined as unknown as Api,
    page: undefined as unknown as Page,
    open: (place: string) => tab.page.goto(`${tab.api.url}/#/${place}`),
    shows: (text: string | RegExp, within = 'body') => tab.page.locator(within).getByText(text).first().waitFor(),
    button: (name: string, within = 'body') => tab.page.locator(within).getByRole('button', { name, exact: true }),
    follow: (name: string, within = 'body') =>
      tab.page.locator(within).getByRole('link', { name, exact: true }).first().press('Enter'),
    async confirm(name: string, within?: string) {
      await tab.button(name, within).click();
      await tab.button(name, 'dialog').click();
    },
    /** The embedded ledger takes its time from the process, and archives what is old as it starts. */
    async restartDaysLater(days: number) {
      const clock = `const now = Date.now; Date.now = () => now() + ${days * 86_400_000};`;
      await tab.install.killAll('SIGTERM');
      await tab.install.add(undefined, {
        env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(clock)}` },
      });
    },
    async signIn(key: string) {
      await tab.page.getByLabel('API key').fill(key);
      await tab.page.keyboard.press('Enter');
    },
  };

  jest.setTimeout(120_000);

  beforeAll(async () => {
    await ensurePrograms(['chromium']);
    tab.install = await Install.create({ mode: 'embedded', ...(await setUp()) });
    tab.api = tab.install.api;
    const program = await tab.install.spawn();
    const args = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
    browser = await chromium.launch({ executablePath: find('chromium'), args });
    await program.printed(/is ready at/, 240_000);
    const page = (tab.page = await browser.newPage());
    page.on('request', (request) => urls.push(request.url()));
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
    await page.goto(tab.api.url);
    await tab.signIn(tab.api.key);
  }, 600_000);

  afterEach(async () => {
    expect(faults.splice(0)).toEqual([]);
    expect(urls.filter((url) => !url.startsWith(`${tab.api.url}/`) || url.includes(tab.api.key))).toEqual([]);
    expect(await tab.page.locator('main :is(img, script, iframe)').count()).toBe(0);
  });

  afterAll(async () => {
    await browser?.close();
    await tab.install?.close();
  });

  return tab;
}
