import { createServer } from 'node:http';

const open = [];
export const closeSites = () => Promise.all(open.splice(0).map((close) => close()));

/** A loopback site with a log. A page is its HTML, or a function that answers; any other path is a 404. */
export async function startSite(pages, address = '127.0.0.1') {
  const log = [];
  const server = createServer((request, response) => {
    const hit = { path: request.url, headers: request.headers, at: performance.now(), port: request.socket.remotePort };
    log.push(hit);
    const page = pages[request.url];
    if (typeof page === 'function') page(response, hit);
    else if (page === undefined) response.writeHead(404).end();
    else response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(page);
  });
  await new Promise((resolve) => server.listen(0, address, resolve));
  open.push(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  const { port } = server.address();
  return {
    url: `http://${address}:${port}`,
    port,
    pages,
    log,
    paths: () => log.map(({ path }) => path),
    gaps: () => log.slice(1).map(({ at }, before) => at - log[before].at),
  };
}

export const answering =
  (status, headers = {}, body = '') =>
  (response) =>
    response.writeHead(status, headers).end(body);

export const redirectTo = (location) => answering(302, { location });

export const PROSE = [
  'The harbour reopened on Monday, three weeks after the storm had closed it to all but the smallest boats.',
  'Engineers replaced two cranes and dredged the channel, which had silted up to half of its usual depth.',
  'Fishing crews, who lost most of the season, will be the first to use the new quay when it is finished.',
];

export const article = (title, paragraphs = PROSE, extra = '') =>
  `<title>${title}</title><article><h1>${title}</h1>${paragraphs.map((text) => `<p>${text}</p>`).join('')}</article>${extra}`;
