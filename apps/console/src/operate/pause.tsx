import type { JSX } from 'preact';
import { post } from '../api/client.js';
import { Action } from '../ui/action.js';

interface PauseProps {
  /** The API's path for such things. */
  kind: string;
  id: string;
  isPaused: boolean;
  effect?: string;
}

const HOLDS = 'Its work is held, at no cost in attempts, until you resume it.';

export function Pause({ kind, id, isPaused, effect = HOLDS }: PauseProps): JSX.Element {
  const set = (verb: string): Promise<string> =>
    post(`${kind}/${encodeURIComponent(id)}/${verb}`).then(() => `${id} is ${verb}d.`);
  return isPaused ? (
    <Action label="Resume" tone="primary" run={() => set('resume')} />
  ) : (
    <Action label="Pause" question={`Pause ${id}?`} run={() => set('pause')}>
      <p class="muted">{effect}</p>
    </Action>
  );
}
