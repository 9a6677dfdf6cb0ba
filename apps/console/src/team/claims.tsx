import type { JSX } from 'preact';
import type { Party } from '#commons';
import { counted, duration } from '#views';
import { Tags } from '../ui/figures.js';
import { orDash } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Card, EventLink, Heading, Table } from '../ui/parts.js';
import { linkTo } from '../ui/place.js';

interface OpenClaim extends Party {
  passes: number;
  token?: number;
  askedAt: number;
  grantedAt?: number;
}

const STATES = [
  ['held', 'Held', 'Held for', 'Fencing token'],
  ['deferred', 'Deferred', 'Waiting for', 'Passed by'],
] as const;

const needsOf = ({ needs }: Party): string[] =>
  needs.map(
    (need) => `${need.resource} · ${need.mode === 'counted' ? `${need.amount} of ${need.capacity}` : need.mode}`,
  );

export function Claims(): JSX.Element {
  return (
    <>
      <Heading
        title="Claims"
        note="Resources that runs hold or wait for, earliest first. A deferred claim is never dropped."
      />
      {STATES.map(([state, title, ...columns]) => (
        <Card title={title}>
          <Paged<OpenClaim> path="claims" filter={{ state }} everyMs={2000} empty={`No claim is ${state}.`}>
            {(claims) => (
              <Table columns={['Agent', 'Resources', 'Event', ...columns, 'Why']}>
                {claims.map((claim) => (
                  <tr key={claim.claimId}>
                    <td class="clip fixed">
                      <Claimant {...claim} />
                    </td>
                    <td class="wide wrap">
                      <Tags of={needsOf(claim)} />
                    </td>
                    <td class="clip">
                      <EventLink id={claim.eventId} />
                    </td>
                    <td>{duration(Date.now() - (claim.grantedAt ?? claim.askedAt))}</td>
                    <td>{state === 'held' ? orDash(claim.token) : counted(claim.passes, 'later claim')}</td>
                    <td>
                      <a href={linkTo('team/verdicts', { eventId: claim.eventId })}>Verdicts</a>
                    </td>
                  </tr>
                ))}
              </Table>
            )}
          </Paged>
        </Card>
      ))}
    </>
  );
}

/** Who claims, and what speaks for it in a conflict. */
export function Claimant({ agent, eventId, chain, owner }: Party): JSX.Element {
  return (
    <>
      <a class="strong" href={linkTo('event', { id: eventId })}>
        {agent}
      </a>
      <p class="aside" title={chain.join('\n')}>
        <a href={linkTo('team/chain', { id: eventId })}>{counted(chain.length, 'prior event')}</a>
        {owner && ' · owner'}
      </p>
    </>
  );
}
