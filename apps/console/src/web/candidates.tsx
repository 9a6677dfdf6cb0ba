import type { JSX } from 'preact';
import { counted } from '#views';
import { post } from '../api/client.js';
import { Action } from '../ui/action.js';
import { moment } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Heading, Tabs } from '../ui/parts.js';
import { linkTo, type Place } from '../ui/place.js';
import { OutsideLink } from './outside-link.js';
import type { Candidate } from './types.js';

const STATUSES = ['pending', 'promoted', 'rejected'];
const TERMS: Record<string, (value: number) => string> = {
  independentReferrers: (value) => counted(value, 'independent referrer'),
  domainReputation: (value) => (value === 0 ? 'no domain reputation' : `a domain reputation of ${value}`),
  nofollow: () => 'marked nofollow',
  noLinkText: () => 'no link text',
  tracking: () => 'tracking parameters',
  utilityPage: () => 'a utility page',
  download: () => 'a download',
};

export function Candidates({ page, params: { status = 'pending' } }: Place): JSX.Element {
  const tabs = STATUSES.map((one) => [one, linkTo(page, { status: one })]);
  return (
    <>
      <Heading
        title="Candidates"
        note="Links found in content, best first. A score is the sum of the terms beneath it."
      >
        <Tabs label="Status" tabs={tabs} current={status} />
      </Heading>
      <Paged<Candidate> path="web/candidates" filter={{ status }} empty={`No ${status} candidates.`}>
        {(items) => (
          <div class="card list">
            {items.map((candidate) => (
              <CandidateRow key={candidate.id} {...candidate} />
            ))}
          </div>
        )}
      </Paged>
    </>
  );
}

function CandidateRow({
  id,
  url,
  link,
  score,
  terms,
  seed,
  foundOn,
  foundAt,
  referrers,
  status,
  decidedBy,
}: Candidate): JSX.Element {
  const decide = (verb: string, done: string): Promise<string> => post(`web/candidates/${id}/${verb}`).then(() => done);
  return (
    <article class="cause" aria-label={url}>
      <p class="figure">{score.toFixed(2)}</p>
      <div class="stack tight">
        <p class="strong">
          <OutsideLink url={url} /> {link.text && <q>{link.text}</q>}
        </p>
        <p class="row">
          {terms.map((term) => (
            <ScoreTerm {...term} />
          ))}
        </p>
        <p class="aside">
          Found {moment(foundAt)} through {seed}, on <OutsideLink url={foundOn} /> · linked from {referrers.join(', ')}
          {decidedBy && ` · ${status} by ${decidedBy}`}
        </p>
      </div>
      <div class="row">
        {status !== 'promoted' && (
          <Action label="Promote" run={() => decide('promote', `Promoted. It will be fetched under ${seed}.`)} />
        )}
        {status !== 'rejected' && (
          <Action label="Reject" tone="danger" run={() => decide('reject', 'Rejected. It will not be fetched.')} />
        )}
      </div>
    </article>
  );
}

function ScoreTerm({ name, value, weight }: Candidate['terms'][number]): JSX.Element {
  const part = value * weight;
  const [tone, sign] = part > 0 ? ['good', '+'] : part < 0 ? ['bad', '−'] : ['plain', ''];
  return (
    <span class={`term ${tone}`} title={`${value} × ${weight}`}>
      {TERMS[name]?.(value) ?? name} <b>{sign + Math.abs(part).toFixed(2)}</b>
    </span>
  );
}
