import type { JSX } from 'preact';
import type { Verdict } from '#commons';
import { filterIn, Filters } from '../ui/filters.js';
import { moment } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Badge, Heading, Table } from '../ui/parts.js';
import type { Place } from '../ui/place.js';
import { Claimant } from './claims.js';
import { groundsOf } from './grounds.js';

const FIELDS = { agent: 'Agent', resource: 'Resource', eventId: 'Event id' };

export function Verdicts({ page, params }: Place): JSX.Element {
  return (
    <>
      <Heading
        title="Verdicts"
        note="The fuller chain of prior events goes first, then the owner, then the earlier claim."
      />
      <Filters page={page} params={params} fields={FIELDS} />
      <Paged<Verdict & { verdictId: string; at: number }>
        path="verdicts"
        filter={filterIn(params, FIELDS)}
        empty="No verdict matches. A claim that meets no other needs none."
      >
        {(verdicts) => (
          <Table columns={['Outcome', 'Claim', 'Rival', 'Resource', 'Why', 'When']}>
            {verdicts.map((verdict) => (
              <tr key={verdict.verdictId}>
                <td>
                  <Badge status={verdict.outcome} />
                </td>
                <td class="clip fixed">
                  <Claimant {...verdict.claim} />
                </td>
                <td class="clip fixed">{verdict.rival ? <Claimant {...verdict.rival} /> : '–'}</td>
                <td class="clip mono" title={verdict.resource}>
                  {verdict.resource}
                </td>
                <td class="wide wrap">{groundsOf(verdict)}</td>
                <td class="muted">{moment(verdict.at)}</td>
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </>
  );
}
