import type { JSX } from 'preact';
import { post } from '../api/client.js';
import { useGet } from '../api/load.js';
import { Action } from '../ui/action.js';
import { Facts, Tags } from '../ui/figures.js';
import { moment, orDash } from '../ui/format.js';
import { Paged } from '../ui/paged.js';
import { Card, Heading, Json, Loaded, Table, Verbatim } from '../ui/parts.js';
import { go, linkTo, type Place } from '../ui/place.js';
import { OutsideLink } from './outside-link.js';
import type { Review } from './types.js';

const pathOf = (id: string): string => `web/reviews/${encodeURIComponent(id)}`;

export function Reviews(): JSX.Element {
  return (
    <>
      <Heading title="Reviews" note="Pages in which a required field was not found." />
      <Paged<Review> path="web/reviews" everyMs={3000} empty="No page needs a review.">
        {(reviews) => (
          <Table columns={['Page', 'Missing', 'Source', 'Read']}>
            {reviews.map(({ id, url, title, missing, source, at }) => (
              <tr key={id}>
                <td class="clip wide">
                  <a class="strong" href={linkTo('web/review', { id })}>
                    {title || 'Untitled'}
                  </a>
                  <p class="aside">{url}</p>
                </td>
                <td class="clip">
                  <Tags of={missing} />
                </td>
                <td class="clip">{orDash(source)}</td>
                <td class="muted">{moment(at)}</td>
              </tr>
            ))}
          </Table>
        )}
      </Paged>
    </>
  );
}

export function ReviewPage({ params: { id = '' } }: Place): JSX.Element {
  return <Loaded from={useGet<Review>(pathOf(id))}>{(review) => <Findings key={id} {...review} />}</Loaded>;
}

function Findings({ id, url, title, source, at, missing, notes, fields, snapshot }: Review): JSX.Element {
  const decide = async (verb: string, done: string): Promise<string> => {
    await post(`${pathOf(id)}/${verb}`);
    go('web/reviews');
    return done;
  };
  return (
    <>
      <Heading title={title || 'Untitled'} note={<OutsideLink url={url} />}>
        {source && (
          <Action
            label="Read again"
            tone="primary"
            run={() => decide('retry', 'It is due now. Success closes the review.')}
          />
        )}
        <Action
          label="Dismiss"
          question="Close this review and drop its snapshot?"
          run={() => decide('dismiss', 'Dismissed.')}
        />
      </Heading>
      <section class="notice diagnosis warn" aria-label="State">
        <h2>Not found: {missing.join(', ')}.</h2>
        {notes.map((note) => (
          <p>{note}</p>
        ))}
        {source && <p>Mend the field rules of {source}, then read the page again.</p>}
      </section>
      <Facts
        of={{ Source: source ?? "An agent's own fetch", Read: moment(at), 'Content type': snapshot?.contentType }}
      />
      {Object.keys(fields).length > 0 && (
        <Card title="Fields found">
          <Json value={fields} />
        </Card>
      )}
      {snapshot && (
        <Card title="Snapshot" aside={snapshot.encoding === 'base64' ? 'not text, so in base64' : 'as text'}>
          <Verbatim text={snapshot.body} />
        </Card>
      )}
    </>
  );
}
