import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { noise } from '../load/events.js';
import { tenfold, times, type Case } from './case.js';

/** A site gets one request at a time. */
const SITES = 32;

const paragraph = (n: number): string =>
  `<p>${times(12, (clause) => `the parcel ${noise(n * 12 + clause, 6)} left the depot`).join(', and ')}.</p>`;
const MENU = times(100, (n) => `<li><a href="/news/${n}">Story ${n}</a></li>`).join('');
/** About 25 KB. */
const PAGE =
  `<!doctype html><html lang="en"><title>Parcels</title><nav><ul>${MENU}</ul></nav>` +
  `<article><h1>Parcels</h1>${times(45, paragraph).join('')}</article></html>`;

let origins: string[] = [];

/** Each call fetches and reads a page of its own. The rates are lifted, or only they would be measured. */
export const WEB: Case = {
  unit: 'calls',
  sizes: tenfold(500),
  setup: { tool: { type: 'web', allowAddresses: ['127.0.0.1'], requestsPerSec: 100_000, siteRequestsPerSec: 1000 } },
  load: () => ({
    vary: (n) => ({ payload: { args: { url: `${origins[n % SITES]}/news/${n}` } } }),
    calls: (events) => events,
  }),
  async serve(ground, sink) {
    const site = async (): Promise<string> => {
      const server = createServer(({ url }, response) => {
        if (url === '/robots.txt') return void response.end();
        sink.calls++;
        response.setHeader('content-type', 'text/html').end(PAGE);
      }).listen(0, '127.0.0.1');
      ground.defer(() => server.close().closeAllConnections());
      await once(server, 'listening');
      return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    };
    origins = await Promise.all(times(SITES, site));
    return {};
  },
};
