import { connect, path, type Page, type Query } from '../api/client.js';
import type { ApiOptions, ListOptions } from '../options.js';
import { show, showList } from '../terminal/output.js';
import { align, table, type Cell, type Columns } from '../terminal/table.js';

type Row = Record<string, unknown>;

const cell = (value: unknown): Cell => (value === null || value === undefined ? undefined : String(value));
const own =
  (key: string) =>
  (row: Row): Cell =>
    cell(row[key]);
const time =
  (key: string) =>
  (row: Row): Cell =>
    row[key] ? `${new Date(Number(row[key])).toISOString().slice(0, 19)}Z` : undefined;

const TOTALS: Columns<Row> = {
  TASKS: own('tasks'),
  CHANGED: own('changed'),
  FAILED: own('failed'),
  REFUSED: own('refused'),
  'MEDIAN MS': own('medianMs'),
  'COMMONEST FAILURE': own('commonestFailure'),
};
const DOMAINS = { DOMAIN: own('domain'), ...TOTALS };

const LISTS = {
  documents: {
    ID: own('documentId'),
    SOURCE: own('source'),
    VERSION: own('version'),
    CHANGED: time('changedAt'),
    TITLE: own('title'),
    URL: own('url'),
  },
  candidates: {
    ID: own('id'),
    SCORE: own('score'),
    SEED: own('seed'),
    URL: own('url'),
    WHY: ({ terms }) =>
      (terms as Row[]).flatMap(({ name, value, weight }) => (value ? `${name} ${value} x ${weight}` : [])).join(', '),
  },
  reviews: { ID: own('id'), SOURCE: own('source'), AT: time('at'), MISSING: own('missing'), URL: own('url') },
  tasks: {
    QUEUED: time('queuedAt'),
    STATUS: own('status'),
    HTTP: own('httpStatus'),
    'WAITED MS': own('waitedMs'),
    URL: own('url'),
    REASON: own('reason'),
  },
} satisfies Record<string, Columns<Row>>;

export async function list(what: keyof typeof LISTS, options: ListOptions & Query): Promise<void> {
  const { limit, cursor, source, query, since, status, day, domain, archived } = options;
  const filter = { source, query, since, status, day, domain, limit, cursor };
  const page = await connect(options).list<Row>(`/v1/web/${what}${archived ? '/archive' : ''}`, filter);
  showList(options, page, LISTS[what], `There are no ${what}.`);
}

export async function sources(options: ApiOptions): Promise<void> {
  const columns = {
    SOURCE: own('name'),
    HEALTH: own('health'),
    'PAUSED BY': own('pausedBy'),
    WEIGHT: own('weight'),
    DUE: own('duePages'),
    CHECKED: time('checkedAt'),
    ERROR: own('error'),
  };
  showList(options, await connect(options).get<Page<Row>>('/v1/web/sources'), columns, 'There are no sources.');
}

export async function act(kind: string, id: string, verb: string, options: ApiOptions, body?: object): Promise<void> {
  show(options, await connect(options).post(path`/v1/web/${kind}/${id}/${verb}`, body), () => `Done: ${verb} ${id}`);
}

export async function document(id: string, options: ApiOptions & { number?: number }): Promise<void> {
  const found = await connect(options).get<Row>(path`/v1/web/documents/${id}`, { version: options.number });
  show(options, found, () => [`# ${found.title ?? found.url}`, '', ...String(found.markdown).split('\n')]);
}

export async function snapshot(id: string, options: ApiOptions): Promise<void> {
  const found = await connect(options).get<{ snapshot: { body: string } }>(path`/v1/web/reviews/${id}`);
  show(options, found, () => found.snapshot.body.split(/\r?\n/));
}

export async function report(options: ApiOptions & { since?: number }): Promise<void> {
  const page = await connect(options).get<Page<Row>>('/v1/web/reports/domains', { since: options.since });
  showList(options, page, DOMAINS, 'Nothing was fetched in that time.');
}

export async function summary(options: ApiOptions): Promise<void> {
  const week = await connect(options).get<Row & Record<'sources' | 'worstDomains', Row[]>>('/v1/web/reports/weekly');
  show(options, week, () => [
    ...align([
      ['From', time('since')(week)],
      ['Tasks', `${week.tasks}, of which ${week.failed} failed`],
      ['New versions', cell(week.changed)],
      ['Candidates', `${week.candidatesFound} found, ${week.candidatesPromoted} promoted`],
      ['Open reviews', cell(week.openReviews)],
    ]),
    '',
    ...table(week.sources, { SOURCE: ({ source }) => cell(source ?? '(agents)'), ...TOTALS }),
    '',
    ...table(week.worstDomains, DOMAINS),
  ]);
}
