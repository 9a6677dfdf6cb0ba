import { stringifyJson } from '#json';
import type { Confirmation } from '#views';
import { connect, path } from '../api/client.js';
import type { ApiOptions, ListOptions } from '../options.js';
import { show, showList } from '../terminal/output.js';
import { time } from '../terminal/text.js';

export async function list(options: ListOptions & { status: string; correlationId?: string }): Promise<void> {
  const { limit, cursor, status, correlationId } = options;
  showList(
    options,
    await connect(options).list<Confirmation>('/v1/confirmations', { limit, cursor, status, correlationId }),
    {
      ID: ({ id }) => id,
      EVENT: ({ eventId }) => eventId,
      AGENT: ({ agent }) => agent,
      TOOL: ({ toolId }) => toolId,
      EXPIRES: ({ expiresAt }) => time(expiresAt),
      // Never cut short: this is what a person approves.
      ARGUMENTS: ({ args }) => stringifyJson(args),
    },
    `There are no ${status} confirmations.`,
  );
}

export async function decide(
  verb: 'approve' | 'reject',
  id: string,
  options: ApiOptions & { reason?: string },
): Promise<void> {
  const { reason } = options;
  const decided = await connect(options).post<Confirmation>(path`/v1/confirmations/${id}/${verb}`, { reason });
  show(options, decided, () => `${id} is ${decided.status}: ${decided.toolId} ${stringifyJson(decided.args)}`);
}
