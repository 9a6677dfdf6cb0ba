import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrograms } from '#dev/infra';
import { reach, writeProject } from '#dev/rig';
import { answering, article, closeSites, PROSE, redirectTo, startSite } from '../../libs/web/src/test/site.js';
import { chinesePdf, chinesePicture, picture, scannedPdf } from './documents.js';

const dir = writeProject({});
beforeAll(() => ensurePrograms(['chromium', 'tesseract']), 600_000);
afterEach(closeSites);
afterAll(() => rmSync(dir, { recursive: true }));

function file(name, content) {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

async function extract(args, options) {
  const result = await reach(['extract', '--json', ...args], options);
  return {
    ...result,
    lines: result.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  };
}

describe('reach extract', () => {
  it('prints a line for each input, in order, and goes on after a failure', async () => {
    const site = await startSite({
      '/old': redirectTo('/new/page'),
      '/new/page': article('Moved', PROSE, '<a href="next">n</a>'),
    });
    const inputs = [
      file('a.html', article('Harbour')),
      join(dir, 'absent'),
      file('b.pdf', chinesePdf('港口重新开放')),
      file('c.pdf', '%PDF-1.4 torn'),
      `${site.url}/old`,
    ];
    const { code, lines } = await extract([...inputs, '--allow', '127.0.0.1']);
    expect(lines.map(({ input }) => input)).toEqual(inputs);
    expect(lines).toMatchObject([
      { title: 'Harbour', author: null, publishedAt: null, text: PROSE.join('\n\n'), markdown: PROSE.join('\n\n') },
      { error: { message: expect.stringContaining('ENOENT') } },
      { title: 'Notice', publishedAt: '2026-05-01T08:00:00.000Z', text: '港口重新开放' },
      { error: { code: 'UNREADABLE' } },
      { url: `${site.url}/new/page`, links: [{ url: `${site.url}/new/next` }] },
    ]);
    expect(code).toBe(1);
  });

  it('refuses a private address unless it is allowed', async () => {
    const site = await startSite({ '/': article('Inside') });
    expect(await extract([site.url])).toMatchObject({ code: 1, lines: [{ error: { code: 'ADDRESS_REFUSED' } }] });
    expect(site.log).toEqual([]);
  });

  it('does not call a missing field a success', async () => {
    const page = file('d.html', article('Kettle', PROSE, '<b>3.2万</b>'));
    expect(await extract([page, '--field', 'sold:number=//b', '--field', 'price=.price'])).toMatchObject({
      code: 2,
      lines: [{ status: 'manual_feedback', missing: ['price'], fields: { sold: 32000 } }],
    });
  });

  it('reads images and scans by OCR, or says what to install', async () => {
    const inputs = [
      file('e.jpg', picture('The harbour is open')),
      file('f.pdf', scannedPdf(picture('The road is closed'))),
    ];
    expect((await extract([...inputs, '--ocr', 'eng'])).lines).toMatchObject([
      { text: 'The harbour is open', foundBy: { text: 'ocr' } },
      { text: 'The road is closed', foundBy: { text: 'ocr' } },
    ]);
    const without = await extract([inputs[0], '--ocr', 'eng'], { env: { PATH: dir } });
    expect(without.stderr).toContain('apt-get install tesseract-ocr');
  });

  it('reads Chinese images and scans, with no spaces between the characters', async () => {
    const inputs = [file('g.jpg', chinesePicture()), file('h.pdf', scannedPdf(chinesePicture()))];
    const text = expect.stringMatching(/^港口在风暴过后重新开放.首批货船已经靠岸。\s+门票价格为 ?120 ?元.学生半价。$/);
    expect((await extract([...inputs, '--ocr', 'eng+chi_sim'])).lines).toMatchObject([{ text }, { text }]);
  });

  it('fills an empty shell in Chromium, which reaches nothing that the guard refuses', async () => {
    const inside = await startSite({}, '127.0.0.2');
    const script = `
      Promise.allSettled([fetch('${inside.url}/fetch'), fetch('/via'), fetch('/private'), fetch('/data', { method: 'POST' }),
        new Promise((done) => (new WebSocket('ws://127.0.0.2:${inside.port}/socket').onclose = done))]);
      new Image().src = '${inside.url}/image';
      navigator.sendBeacon('${inside.url}/beacon');
      fetch('/data').then((response) => response.text()).then((html) => (app.innerHTML = html));`;
    const site = await startSite({
      '/robots.txt': 'User-agent: *\nDisallow: /private',
      '/': `<link rel="prefetch" href="${inside.url}/prefetch"><div id="app"></div><iframe src="${inside.url}/frame"></iframe><script src="/app.js"></script>`,
      '/app.js': answering(200, { 'content-type': 'text/javascript' }, script),
      '/via': redirectTo(`${inside.url}/redirected`),
      '/data': article('Drawn'),
    });
    const { lines } = await extract([site.url, '--allow', '127.0.0.1', '--browser', '--no-sandbox']);
    expect(lines).toMatchObject([{ title: 'Drawn', text: PROSE.join('\n\n'), foundBy: { text: 'browser' } }]);
    expect(inside.log).toEqual([]);
    expect(site.paths().sort()).toEqual(['/', '/app.js', '/data', '/robots.txt', '/via']);
  });
});
