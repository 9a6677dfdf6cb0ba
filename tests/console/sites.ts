import { answering, article, PROSE, startSite } from '../../libs/web/src/test/site.js';
import { MARKUP } from './tab.js';

const ESCAPED = MARKUP.replace('<', '&lt;');
export const PRICELESS = article(`Kettle ${ESCAPED}`, PROSE, `${MARKUP}<script>document.title = 'ran'</script>`);

/** Loopback sites, and a project that watches them: one is read, one lacks a field and one is down. */
export async function startSites() {
  const cited = await startSite({ '/study': article('Study'), '/login?utm_source=news': article('Log in') });
  const links = `<a href="${cited.url}/study">the study ${ESCAPED}</a> and <a href="${cited.url}/login?utm_source=news">its data</a>`;
  const news = await startSite({
    '/': article('港口重新开放', [...PROSE, `All of this is set out at length in ${links}, which came out today.`]),
  });
  const shop = await startSite({ '/kettle': PRICELESS });
  const down = await startSite({ '/': answering(404) });
  const project = {
    'reach.config.json': { partitions: 2 },
    'routes.json': { routes: [] },
    'tools.json': {
      tools: [{ toolId: 'web', type: 'web', allowAddresses: ['127.0.0.1'], siteRequestsPerSec: 50, refetchMs: 0 }],
    },
    'sources.json': {
      sources: [
        { name: 'news', url: news.url, intervalSec: 900 },
        {
          name: 'shop',
          url: `${shop.url}/kettle`,
          fields: [{ name: 'price', type: 'number', selectors: ['.price'], required: true }],
        },
        { name: 'down', url: down.url },
      ],
    },
  };
  return { cited, news, shop, down, project };
}
