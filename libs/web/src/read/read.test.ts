import { gzipSync } from 'node:zlib';
import { article, PROSE } from '../test/site.js';
import { missingRules } from './fields.js';
import { read } from './read.js';

const clock = { nowMs: Date.parse('2027-03-10T04:00:00Z') };
const reading = (body, input = {}) => read({ bytes: Buffer.from(body), url: 'https://site.test/a/b', clock, ...input });
const links = (count) => '<li><a href="/x">Another story, about something else</a></li>'.repeat(count);

describe('automatic extraction', () => {
  it('keeps the article and leaves out what surrounds it', async () => {
    const comment = `<div class="comment"><p>${'I have a long opinion about this, and here it is. '.repeat(20)}</p></div>`;
    const teaser = `<div><h3><a href="/y">A headline from elsewhere</a></h3><p>${PROSE[0].replace('harbour', 'road')}</p></div>`;
    const page = await reading(`<title>Harbour reopens | Coast News</title><nav><ul>${links(9)}</ul></nav>
      <div><h1>Harbour reopens</h1><div>By Ada Stone</div><div>3 hours ago</div>
      <div><p>${PROSE[0]}</p><div class="shareBar">Tell your friends, now.</div><p hidden>Unseen, always.</p>
      <p>${PROSE[1]}</p><ul>${links(2)}</ul><p>${PROSE[2]}</p><script>track()</script></div></div>
      <div>${teaser.repeat(6)}</div>${comment}<footer>All of this is ours.</footer>`);
    expect(page).toMatchObject({
      title: 'Harbour reopens',
      author: 'Ada Stone',
      publishedAt: '2027-03-10T01:00:00.000Z',
    });
    expect(page.text).toBe(PROSE.join('\n\n'));
  });

  it('reads a Chinese page laid out with a table and line breaks', async () => {
    const lines = ['港口在风暴过后三周重新开放，首批货船已于周一靠岸。', '工程人员更换了两台起重机，并疏浚了航道。'];
    const page = await reading(`<title>港口重新开放_海岸新闻</title><table><tr><td><ul>${links(5)}</ul></td><td>
      <h2>港口重新开放</h2><div>2026年5月1日 08:00 作者：李明</div>${lines.join('<br><br>')}<br>责任编辑：王芳</td></tr></table>`);
    expect(page).toMatchObject({
      title: '港口重新开放',
      author: '李明',
      publishedAt: '2026-05-01T00:00:00.000Z',
      text: lines.join('\n\n'),
    });
  });

  it("keeps the prices of a shop's page, but not those of other goods", async () => {
    const page = await reading(`<title>Kettle</title><header>Free delivery over £50</header><main>
      <div><h1>Kettle</h1><a href="/toaster">Toaster £30</a><div><s>£25</s> <b>£</b>19.99</div><div>或 199 元</div></div>
      <div>${PROSE.map((text) => `<p>${text}</p>`).join('')}</div></main>`);
    expect(page).toMatchObject({ text: PROSE.join('\n\n'), prices: ['£25', '£19.99', '199 元'] });
  });

  it('prefers what the page declares', async () => {
    const data = {
      '@graph': [{ '@type': 'NewsArticle', author: [{ name: 'Bo Lin' }], datePublished: '2026-01-02T03:04:05Z' }],
    };
    const head = `<script type="application/ld+json">${JSON.stringify(data)}</script><meta name="keywords" content="sea, 港口，sea">`;
    expect(await reading(head + article('T'))).toMatchObject({
      author: 'Bo Lin',
      publishedAt: '2026-01-02T03:04:05.000Z',
      tags: ['sea', '港口'],
    });
  });

  it('writes Markdown in which text stays text, with links resolved against <base>', async () => {
    const page = await reading(`<base href="/docs/"><article><p>${PROSE[0]}</p><h2>Parts</h2>
      <p>See <a href="x(1)">the <b>plan</b></a>, <a href="javascript:run()">this</a> and <code>a*b</code>, not [a](b) or &lt;img&gt;.</p>
      <ul><li>one<ol><li>two</li></ol></li></ul><blockquote><p># Said, and meant.</p></blockquote><pre>a\n  \`\`\`</pre>
      <table><tr><th>k</th><th>v</th></tr><tr><td>a|b</td><td>1</td></tr></table><img src="i.png" alt="map"><p>${PROSE.join(' ')}</p></article>`);
    const plan = 'https://site.test/docs/x%281%29';
    expect(page.markdown.split('\n\n').slice(1, -1)).toEqual([
      '## Parts',
      `See [the](${plan}) [**plan**](${plan}), this and \`a*b\`, not \\[a\\](b) or \\<img>.`,
      '- one\n  1. two',
      '> \\# Said, and meant.',
      '````\na\n  ```\n````',
      '| k | v |\n| --- | --- |\n| a\\|b | 1 |',
      '![map](https://site.test/docs/i.png)',
    ]);
    expect(page.links).toEqual([{ url: 'https://site.test/docs/x(1)', text: 'the plan', inText: true }]);
  });

  it('reads deep nesting, and refuses absurd nesting', async () => {
    const nested = (depth) => `${'<div>'.repeat(depth)}${PROSE[0]}${'</div>'.repeat(depth)}`;
    expect((await reading(`<div>${nested(5000)}<p>${PROSE[1]}</p></div>`)).text).toBe(`${PROSE[0]}\n\n${PROSE[1]}`);
    await expect(reading(nested(20_000))).rejects.toMatchObject({ code: 'UNREADABLE' });
  });

  it('finds no text in a shell', async () => {
    const shell = await reading('<div id="app">Loading…</div><script src="app.js"></script>');
    expect(missingRules(shell)).toEqual([{ name: 'text' }]);
  });
});

describe('encodings', () => {
  const page = (head, hex) => Buffer.concat([Buffer.from(`${head}<p>`), Buffer.from(hex, 'hex')]);
  it.each([
    ['GB2312 by meta', page('<meta charset="gb2312">', 'd6d0cec4e946'), undefined, '中文镕'],
    ['Big5 by header, over meta', page('<meta charset="utf-8">', 'a4a4a4e5'), 'text/html; charset=big5', '中文'],
    ['Shift_JIS', page('<meta charset="shift_jis">', '93fa967b'), undefined, '日本'],
    ['undeclared GBK', page('', 'd6d0cec4d0c2cec5'), undefined, '中文新闻'],
    ['undeclared Latin-1', page('', '636166e9'), undefined, 'café'],
    ['UTF-16 by its mark', Buffer.from('\ufeff<p>中文', 'utf16le'), undefined, '中文'],
    ['a gzipped file', gzipSync('<p>中文'), undefined, '中文'],
  ])('reads %s', async (_, bytes, contentType, text) =>
    expect((await reading(bytes, { contentType })).text).toBe(text),
  );

  it('refuses other binary files', () =>
    expect(reading('PK\x03\x04\0\0')).rejects.toMatchObject({ code: 'UNREADABLE' }));
});

describe('rules', () => {
  it('tries each selector, then automatic extraction, and says which served', async () => {
    const html = article(
      'Kettle',
      PROSE,
      '<b class="old">sold out</b><dl><dt>Price</dt><dd>¥1,299</dd></dl><a rel="next" href="../c">n</a><i>x</i><i>y</i>',
    );
    const rules = [
      { name: 'price', type: 'number', selectors: ['.old', '//dt[.="Price"]/following-sibling::dd'] },
      { name: 'next', type: 'url', selectors: ['//a[@rel="next"]/@href'] },
      { name: 'rel', selectors: ['a'], attribute: 'rel' },
      { name: 'tags', selectors: ['i'] },
      { name: 'title', selectors: ['.absent'], required: true },
      { name: 'constructor', selectors: ['.absent'], required: true },
    ];
    const page = await reading(html, { rules });
    expect(page.fields).toEqual({ price: 1299, next: 'https://site.test/c', rel: 'next' });
    expect(page).toMatchObject({ tags: ['x', 'y'], foundBy: { price: 'rule 2', next: 'rule 1', title: 'automatic' } });
    expect(missingRules(page, rules).map(({ name }) => name)).toEqual(['constructor']);
  });

  it.each([
    ['港口重新开放', '2026-05-01 08:00', undefined, '2026-05-01T00:00'],
    ['港口重新开放', '05-01 08:00', undefined, '2026-05-01T00:00'],
    ['港口重新开放', '2026-05-01 08:00', 'Europe/Paris', '2026-05-01T06:00'],
    ['港が再開', '2026-05-01 08:00', undefined, '2026-05-01T08:00'],
    ['Harbour', '20260501', undefined, '2026-05-01T00:00'],
  ])('dates a page titled %s that says %s, in zone %s', async (title, written, timezone, time) => {
    const rules = [{ name: 'at', type: 'date', selectors: ['b'] }];
    const head = `<meta property="article:published_time" content="${written}">`;
    const page = await reading(head + article(title, PROSE, `<b>${written}</b>`), {
      rules,
      clock: { ...clock, timezone },
    });
    expect([page.fields.at, page.publishedAt]).toEqual([`${time}:00.000Z`, `${time}:00.000Z`]);
  });

  it('points into JSON, whose numbers stay exact', async () => {
    const rules = [
      { name: 'id', selectors: ['/items/0/id'] },
      { name: 'tags', selectors: ['/a~1b'] },
    ];
    const page = await reading('{"items":[{"id":9007199254740993}],"a/b":["x","y"]}', { rules });
    expect(page).toMatchObject({ format: 'json', fields: { id: '9007199254740993' }, tags: ['x', 'y'] });
  });
});

describe('feeds and sitemaps', () => {
  const at = '2027-01-05T10:00:00.000Z';
  it.each([
    [
      'RSS',
      '<?xml version="1.0"?><rss version="2.0"><channel><title>F</title><item><title>One</title><link>/1</link><pubDate>Tue, 05 Jan 2027 10:00:00 GMT</pubDate><description><![CDATA[<p>Body</p>]]></description></item></channel></rss>',
    ],
    [
      'Atom',
      `<feed xmlns="http://www.w3.org/2005/Atom"><title>F</title><entry><id>1</id><title>One</title><link href="/1"/><updated>${at}</updated><summary>Body</summary></entry></feed>`,
    ],
    [
      'JSON Feed',
      JSON.stringify({
        version: 'https://jsonfeed.org/version/1.1',
        title: 'F',
        items: [{ id: '1', title: 'One', url: '/1', date_published: at, content_text: 'Body' }],
      }),
    ],
  ])('reads %s', async (_, feed) => {
    expect(await reading(feed)).toMatchObject({
      format: 'feed',
      title: 'F',
      text: 'One\n\nBody',
      links: [{ url: 'https://site.test/1', at }],
    });
  });

  it("takes an RSS item's guid for its link, where that is one", async () => {
    const guids = [
      '<guid>https://site.test/1</guid>',
      '<guid isPermaLink="false">https://site.test/2</guid>',
      '<guid>3</guid>',
    ];
    const items = guids.map((guid) => `<item><title>T</title>${guid}</item>`).join('');
    const { links } = await reading(`<rss version="2.0"><channel><title>F</title>${items}</channel></rss>`);
    expect(links.map(({ url }) => url)).toEqual(['https://site.test/1']);
  });

  it('reads a sitemap, latest first', async () => {
    const map = await reading(
      `<!-- <b>Generated</b> --><urlset><url><loc><![CDATA[/old]]></loc></url><url><loc> /new?a&amp;b </loc><lastmod>${at}</lastmod></url></urlset>`,
    );
    expect(map.links.map(({ url }) => url)).toEqual(['https://site.test/new?a&b', 'https://site.test/old']);
    expect(missingRules(map)).toEqual([]);
  });
});

describe("a page's locale", () => {
  const rules = [
    { name: 'day', type: 'date', selectors: ['i'], required: true },
    { name: 'shown', type: 'number', selectors: ['b'] },
    { name: 'declared', type: 'number', selectors: ['u'] },
  ];
  const body = article('T', PROSE, '<time>01/02/2026</time><i>01/02/2026</i><b>1.299</b><u content="1.299"></u>');

  it.each([
    ['<html lang="de">', undefined, '2026-02-01', 1299],
    ['<html lang="en-US">', 'de', '2026-01-02', 1.299],
    ['<html lang="en"><meta property="og:locale" content="en_GB">', undefined, '2026-02-01', 1.299],
    ['<html lang="{{ lang }}">', 'fr', '2026-02-01', 1299],
  ])('comes from %s, or else the header %s', async (head, locale, day, shown) => {
    const page = await reading(head + body, { rules, clock: { ...clock, locale } });
    const time = `${day}T00:00:00.000Z`;
    expect(page).toMatchObject({ publishedAt: time, fields: { day: time, shown, declared: 1.299 } });
  });

  it('leaves an ambiguous date unread and says so, until the rule names one', async () => {
    const page = await reading(`<html lang="en">${body}`, { rules });
    expect(page).toMatchObject({ publishedAt: null, notes: [expect.stringMatching(/"01\/02\/2026".*locale/)] });
    expect(missingRules(page, rules)).toEqual([rules[0]]);
    const { fields } = await reading(body, { rules: [{ ...rules[0], locale: 'en-GB' }] });
    expect(fields.day).toBe('2026-02-01T00:00:00.000Z');
  });
});

it("encodes a link's query, but not its path, as the page is encoded", async () => {
  const gbk = Buffer.from('<meta charset="gbk"><a href="/\xb8\xdb?q=\xb8\xdb&a=%20">a</a>', 'latin1');
  expect((await reading(gbk)).links[0].url).toBe('https://site.test/%E6%B8%AF?q=%B8%DB&a=%20');
  expect((await reading('<a href="/?q=港">a</a>')).links[0].url).toBe('https://site.test/?q=%E6%B8%AF');
});

describe('limits', () => {
  const url = `https://site.test/${'a'.repeat(2000)}/`;
  const many = (count, one) => Array.from({ length: count }, (_, at) => one(at)).join('');

  it.each([
    ['number', 50_001, 'https://site.test/'],
    ['size', 5000, url],
  ])("cuts a page's links by %s, and says so", async (_, count, base) => {
    const menu = `<base href="${base}"><nav>${many(count, (at) => `<a href="${at}"></a>`)}</nav>`;
    const { links, notes } = await reading(article('T', PROSE, menu));
    expect(links.length).toBeLessThan(count);
    expect(notes).toEqual([`Only the first ${links.length} links are listed.`]);
  });

  it('refuses a sitemap whose links dwarf it', async () => {
    const map = `<urlset>${many(10_000, (at) => `<url><loc>${at}</loc></url>`)}</urlset>`;
    await expect(reading(map, { url })).rejects.toMatchObject({ code: 'PAGE_TOO_LARGE' });
  });

  it('unpacks no more than maxBytes', async () => {
    const packed = gzipSync('a'.repeat(1000));
    expect((await reading(packed, { maxBytes: 1000 })).text).toHaveLength(1000);
    await expect(reading(packed, { maxBytes: 999 })).rejects.toMatchObject({ code: 'PAGE_TOO_LARGE' });
  });
});
