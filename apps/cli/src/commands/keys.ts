import { connect, path, type Page } from '../api/client.js';
import type { ApiOptions, ListOptions } from '../options.js';
import { note, show, showList } from '../terminal/output.js';
import { brief, time } from '../terminal/text.js';

const LIMITS = ['sources', 'routes', 'agents', 'tools'] as const;
type Rights = { scopes: string[] } & Partial<Record<(typeof LIMITS)[number], string[]>>;

interface Key extends Rights {
  keyId: string;
  name: string;
  createdAt: number;
  revokedAt?: number;
}

interface Entry {
  at: number;
  actor: string;
  action: string;
  target?: string;
  detail?: unknown;
}

export async function list(options: ApiOptions): Promise<void> {
  showList(
    options,
    await connect(options).get<Page<Key>>('/v1/keys'),
    {
      NAME: ({ name }) => name,
      ID: ({ keyId }) => keyId,
      SCOPES: ({ scopes }) => scopes.join(','),
      LIMITS: (key) => LIMITS.flatMap((limit) => (key[limit] ? `${limit}=${key[limit]}` : [])).join(' ') || undefined,
      CREATED: ({ createdAt }) => time(createdAt),
      REVOKED: ({ revokedAt }) => revokedAt && time(revokedAt),
    },
    'There are no stored keys.',
  );
}

/** Standard output holds the key alone, for `KEY=$(reach keys create …)`. */
export async function create(name: string, options: ApiOptions & Rights): Promise<void> {
  const { scopes, sources, routes, agents, tools } = options;
  const body = { name, scopes, sources, routes, agents, tools };
  const created = await connect(options).post<Key & { key: string }>('/v1/keys', body);
  show(options, created, () => created.key);
  if (!options.json) note(`Created "${name}". Keep the key now: it cannot be shown again.`);
}

export async function revoke(key: string, options: ApiOptions): Promise<void> {
  const { body } = await connect(options).request<Key>('DELETE', path`/v1/keys/${key}`);
  show(options, body, () => `Revoked "${body.name}".`);
}

export async function audit(options: ListOptions): Promise<void> {
  const { limit, cursor } = options;
  showList(
    options,
    await connect(options).list<Entry>('/v1/audit', { limit, cursor }),
    {
      TIME: ({ at }) => time(at),
      BY: ({ actor }) => actor,
      ACTION: ({ action }) => action,
      TARGET: ({ target }) => target,
      DETAIL: ({ detail }) => (detail === undefined ? undefined : brief(detail)),
    },
    'The audit log is empty.',
  );
}
