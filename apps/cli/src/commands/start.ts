import { didYouMean, loadProject } from '#config';
import { launch, TIERS, type TierName } from '#launcher';
import { log, SetupError } from '#support';
import { tuneHeap } from '../tune-heap.js';

interface StartOptions {
  dir: string;
  port?: string;
  data?: string;
  agents?: string;
}

export async function start(named: string[], { dir, port, data, agents }: StartOptions): Promise<void> {
  tuneHeap(named.length === 1);
  const unknown = named.find((name) => !TIERS.includes(name as TierName));
  if (unknown)
    throw new SetupError(
      `There is no tier "${unknown}"${didYouMean(unknown, TIERS) || `; the tiers are ${TIERS.join(', ')}`}`,
    );
  const tiers = TIERS.filter((name) => named.length === 0 || named.includes(name));
  const names = agents?.split(',').map((name) => name.trim());
  const launched = await launch({
    project: await loadProject(dir),
    tiers,
    env: { ...process.env },
    port,
    data,
    agents: { names },
  });

  const hurry = new AbortController();
  let stopping = false;
  const onSignal = (): void => {
    if (stopping) return hurry.abort();
    stopping = true;
    log.info('Stopping once the runs under way have ended; a second signal hands them back at once');
    void launched.stop(hurry.signal).then(() => process.exit(0));
  };
  process.on('SIGTERM', onSignal).on('SIGINT', onSignal);

  log.info({ tiers, url: launched.url }, 'Listening');
  if (!(await launched.ready)) return;
  console.log(`Agent-Reach is ready at ${launched.url} (${launched.embedded ? 'embedded' : tiers.join(', ')})`);
  const hasOwnKey = process.env.REACH_ADMIN_KEY?.trim() || process.env.REACH_ADMIN_KEY_FILE?.trim();
  if (launched.embedded && !hasOwnKey) console.log(`API key: ${launched.apiKey}`);
}
