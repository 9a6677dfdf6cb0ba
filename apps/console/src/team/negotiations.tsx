import type { JSX } from 'preact';
import type { Factors, MessageCounts, Negotiation } from '#team';
import { query } from '../api/client.js';
import { useGet } from '../api/load.js';
import { Tile } from '../ui/figures.js';
import { filterIn, Filters } from '../ui/filters.js';
import { amount, percent } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Heading } from '../ui/parts.js';
import type { Place } from '../ui/place.js';
import { Offers } from './offers.js';

const FIELDS = { capability: 'Capability', agent: 'Winner', eventId: 'Event id' };

const formulaOf = ({ match, load, success, resources }: Factors): string =>
  `Willingness = ${match} × match + ${load} × room + ${success} × success + ${resources} × resources.`;

export function Negotiations({ page, params }: Place): JSX.Element {
  const path = `negotiations/summary?${query({ capability: params.capability })}`;
  const summary = useGet<MessageCounts & { weights: Factors }>(path).data;
  return (
    <>
      <Heading
        title="Negotiations"
        note={<>Each offer of a task. Open one for its bids. {summary && formulaOf(summary.weights)}</>}
      />
      {summary && (
        <div class="tiles">
          <Tile title="Offers" figure={amount(summary.offers)} />
          <Tile title="Awards" figure={amount(summary.awards)} />
          <Tile title="Rounds" figure={amount(summary.rounds)} />
          <Tile
            title="Invitations"
            figure={amount(summary.invitations)}
            note={
              summary.ifBroadcast > summary.invitations
                ? `${percent(1 - summary.invitations / summary.ifBroadcast)} fewer than asking all`
                : undefined
            }
          />
        </div>
      )}
      <Filters page={page} params={params} fields={FIELDS} />
      <Paged<Negotiation> path="negotiations" filter={filterIn(params, FIELDS)} empty="No negotiation matches.">
        {(items) => <Offers of={items} isOpen={params.eventId !== undefined} />}
      </Paged>
    </>
  );
}
