import type { Agent } from '#views';
import { connect, type Page } from '../api/client.js';
import type { ApiOptions } from '../options.js';
import { showList } from '../terminal/output.js';

export async function agents(options: ApiOptions): Promise<void> {
  showList(
    options,
    await connect(options).get<Page<Agent>>('/v1/agents'),
    {
      AGENT: ({ name }) => name,
      STATUS: ({ status }) => status,
      HOSTS: ({ hosts }) => hosts,
      HELD: ({ held }) => held,
      BACKLOG: ({ backlogRecords }) => backlogRecords,
    },
    'There are no agents.',
  );
}
