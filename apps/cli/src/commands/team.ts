import { simulate, type Card, type DirectoryQuery, type Factors, type Negotiation } from '#team';
import { connect, type Page } from '../api/client.js';
import type { ApiOptions, ListOptions } from '../options.js';
import { showList } from '../terminal/output.js';

const percent = (share: number): string => `${(100 * share).toFixed(1)}%`;

function recordText({ record }: Card): string {
  return Object.entries(record)
    .map(([capability, { successRate, recentTasks, standing }]) =>
      successRate === null
        ? capability
        : `${capability} (${percent(successRate)} of ${Math.round(recentTasks)}${standing === 'failing' ? ', failing' : ''})`,
    )
    .join(', ');
}

export async function directory(options: ApiOptions & DirectoryQuery): Promise<void> {
  const { capability, resource, role, hasRoom } = options;
  showList(
    options,
    await connect(options).get<Page<Card>>('/v1/directory', { capability, resource, role, hasRoom }),
    {
      AGENT: ({ agent }) => agent,
      ROLE: (card) => card.role,
      STATUS: ({ status }) => status,
      LOAD: ({ load, concurrency }) => `${load}/${concurrency}`,
      CAPABILITIES: (card) => recordText(card) || undefined,
      OWNS: ({ ownedResources }) => ownedResources.join(', ') || undefined,
    },
    'No agent with a profile matches.',
  );
}

export async function negotiations(
  options: ListOptions & { capability?: string; agent?: string; eventId?: string },
): Promise<void> {
  const { capability, agent, eventId, limit, cursor } = options;
  showList(
    options,
    await connect(options).list<Negotiation>('/v1/negotiations', { capability, agent, eventId, limit, cursor }),
    {
      EVENT: (negotiation) => negotiation.eventId,
      NEEDS: ({ capabilities }) => capabilities.join(', '),
      OFFER: ({ offer }) => offer,
      WINNER: ({ award }) => award?.agent,
      OUTCOME: ({ outcome }) => outcome?.status,
      BIDS: ({ bids }) =>
        bids
          .map((bid) => `${bid.agent} ${bid.answer === 'accepted' ? bid.willingness.toFixed(2) : bid.answer}`)
          .join(', ') || undefined,
    },
    'There are no negotiations.',
  );
}

interface SimulateOptions extends ApiOptions {
  weights?: Partial<Factors>[];
  capability?: string;
  since?: number;
  limit: number;
  attempts: number;
}

/** The first row has the weights in force, so that the others have a like to be compared with. */
export async function simulateHistory(options: SimulateOptions): Promise<void> {
  const { weights = [], capability, since, limit, attempts: maxAttempts } = options;
  const client = connect(options);
  const { weights: current } = await client.get<{ weights: Factors }>('/v1/negotiations/summary');
  const history = (await client.list<Negotiation>('/v1/negotiations', { capability, since, limit })).items.reverse();
  const results = [{}, ...weights].map((given) =>
    simulate(history, { weights: { ...current, ...given }, maxAttempts }),
  );
  showList(
    options,
    { items: results.filter(({ tasks }) => tasks > 0), nextCursor: null },
    {
      WEIGHTS: (result) =>
        Object.entries(result.weights)
          .map((pair) => pair.join('='))
          .join(','),
      TASKS: ({ tasks }) => tasks,
      COMPLETION: ({ completionRate }) => percent(completionRate),
      'FIRST TRY': ({ firstTryRate }) => percent(firstTryRate),
      'LOAD SPREAD': ({ loadSpread }) => loadSpread.toFixed(2),
      'MEAN TIME': ({ meanTimeMs }) => `${meanTimeMs} ms`,
    },
    'There are no negotiations to replay.',
  );
}
