import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call, post, request } from '../api/client.js';
import { parseExact, pretty } from '../api/json.js';
import { useLoad, type Loading } from '../api/load.js';
import { Store, useStore } from '../api/store.js';
import { Action } from '../ui/action.js';
import { Card, Empty, Heading, Loaded } from '../ui/parts.js';
import { DryRunReport, type DryRun } from './dry-run.js';
import { History } from './history.js';
import { RouteStates } from './states.js';

/** The routes as text, and the revision that the text began as. */
interface Draft {
  text: string;
  etag: string;
  revision: number;
}

/** Outlives the page, so that following a dry run's link to an event loses no edit. */
const edited = new Store<Draft | undefined>(undefined);

async function readRoutes(signal: AbortSignal): Promise<Draft> {
  const response = await request('config/routes', { signal });
  const revision = Number(/\d+/.exec(response.headers.get('etag') ?? '')?.[0]);
  // Made anew, since a proxy that compresses the answer weakens its ETag.
  return { text: pretty(parseExact(await response.text())), etag: `"${revision}"`, revision };
}

export function Routes(): JSX.Element {
  const stored = useLoad('routes', readRoutes);
  return (
    <>
      <Heading
        title="Routes"
        note="Pause one, or edit them, try the change on recent events, then apply it to every replica."
      />
      <RouteStates />
      <Loaded from={stored}>
        {(inForce) => (
          <>
            <Editor inForce={inForce} />
            <History inForce={inForce} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Editor({ inForce }: { inForce: Draft }): JSX.Element {
  const draft = useStore(edited) ?? inForce;
  const [tried, setTried] = useState<Loading<DryRun> & { text?: string }>({});
  const { text, etag, revision } = draft;
  const trial = tried.text === text ? tried : undefined;
  const tryOut = async (): Promise<void> => {
    setTried({ text });
    try {
      setTried({ text, data: await post<DryRun>('config/dry-run', parseExact(text)) });
    } catch (error) {
      setTried({ text, error: error as Error });
    }
  };
  const apply = async (): Promise<string> => {
    const body = parseExact(text);
    const answer = await call<{ revision: number; behind?: string[] }>('config/routes', {
      method: 'PUT',
      body,
      ifMatch: etag,
    });
    edited.set(undefined);
    setTried({});
    return `Revision ${answer.revision} is in force${answer.behind?.length ? `, but not yet on ${answer.behind.join(', ')}` : ''}.`;
  };
  return (
    <div class="halves">
      <Card title="Editor" aside={`${draft === inForce ? '' : 'edited from '}revision ${revision}`}>
        <textarea
          aria-label="Routes as JSON"
          spellcheck={false}
          value={text}
          onInput={(event) => edited.set({ ...draft, text: event.currentTarget.value })}
        />
        <div class="row">
          <button class={trial?.data ? undefined : 'primary'} onClick={() => void tryOut()}>
            Dry run
          </button>
          {trial?.data && <Action label="Apply" tone="primary" question="Put these routes in force?" run={apply} />}
          {draft !== inForce && (
            <Action
              label="Drop edits"
              question="Drop your edits?"
              run={async () => (edited.set(undefined), 'Edits dropped.')}
            />
          )}
        </div>
      </Card>
      <Card title="Dry run">
        {trial ? (
          <Loaded from={trial}>{(report) => <DryRunReport {...report} />}</Loaded>
        ) : (
          <Empty>A dry run shows the diff, and which recent events would go elsewhere. It changes nothing.</Empty>
        )}
      </Card>
    </div>
  );
}
