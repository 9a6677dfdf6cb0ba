import type { JSX } from 'preact';
import type { Award, Negotiation } from '#team';
import { counted, duration } from '#views';
import { Facts, Meter, Tags } from '../ui/figures.js';
import { moment } from '../ui/format.js';
import { Badge, EventLink, Table } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';

const WHY: Record<Award['why'], string> = {
  best: 'the most willing',
  newcomer: "a newcomer's turn",
  trial: 'a trial of a failing agent',
};

export function Offers({ of, isOpen }: { of: Negotiation[]; isOpen: boolean }): JSX.Element {
  return (
    <div class="card offers">
      <p aria-hidden="true">
        {['Outcome', 'Task', 'Winner', 'Bids', 'Decided'].map((column) => (
          <span>{column}</span>
        ))}
      </p>
      {of.map((negotiation) => {
        const { eventId, run, offer, eventType, capabilities, award, outcome, bids, decidedAt } = negotiation;
        return (
          <details key={`${eventId} ${run} ${offer}`} open={isOpen}>
            <summary>
              <span>
                <Badge status={award ? (outcome?.status ?? 'running') : 'not awarded'} />
              </span>
              <span>
                {eventType} <Tags of={capabilities} /> {offer > 1 && <small>offer {offer}</small>}
              </span>
              <span>
                {award && (
                  <>
                    <b>{award.agent}</b> <small>{WHY[award.why]}</small>
                  </>
                )}
              </span>
              <span class="muted">{counted(bids.length, 'bid')}</span>
              <span class="muted">{moment(decidedAt)}</span>
            </summary>
            <Bids {...negotiation} />
          </details>
        );
      })}
    </div>
  );
}

function Bids({
  eventId,
  resources,
  expectedMs,
  tasks,
  startedAt,
  decidedAt,
  outcome,
  bids,
  award,
}: Negotiation): JSX.Element {
  const ranked = bids.toSorted((a, b) => b.willingness - a.willingness);
  return (
    <div class="stack detail">
      <Facts
        of={{
          Event: <EventLink id={eventId} />,
          Resources: resources?.length ? <Tags of={resources} /> : undefined,
          Round: `${duration(decidedAt - startedAt)}, for ${counted(tasks, 'task')}`,
          Expected: expectedMs && duration(expectedMs),
          Ran: outcome && duration(outcome.runMs),
        }}
      />
      {bids.length > 0 && (
        <Table columns={['Agent', 'Answer', 'Willingness', 'Match', 'Room', 'Success', 'Resources', 'Reason']}>
          {ranked.map(({ agent, answer, willingness, factors, reason }) => (
            <tr key={agent}>
              <td class="clip">
                <a href={linkTo('team/directory', { agent })}>{agent}</a>
              </td>
              <td>
                <Badge status={agent === award?.agent ? 'won' : answer} />
              </td>
              <td>
                <Meter
                  share={willingness / (ranked[0]!.willingness || 1)}
                  tone={answer === 'accepted' ? 'c0' : 'plain'}
                >
                  {willingness.toFixed(3)}
                </Meter>
              </td>
              {[factors.match, factors.load, factors.success, factors.resources].map((factor) => (
                <td>{factor.toFixed(2)}</td>
              ))}
              <td class="wide wrap muted">{reason}</td>
            </tr>
          ))}
        </Table>
      )}
    </div>
  );
}
