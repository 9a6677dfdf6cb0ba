import type { Asker, WebHost } from '#web';
import { invalid } from '../failure.js';
import type { LibraryArguments } from './arguments.js';
import { fit } from './fit.js';

const DEFAULT_LIMIT = 20;

/** The actions that go to the stored documents and their sources instead of to a site. */
export async function useLibrary(
  host: WebHost,
  args: LibraryArguments,
  { maxBytes, ...asker }: Asker & { maxBytes: number },
): Promise<object> {
  if (args.action === 'search') {
    const { source, query, maxAgeSec, limit = DEFAULT_LIMIT } = args;
    const since = maxAgeSec && Date.now() - maxAgeSec * 1000;
    return { items: await host.documents({ source, query, since, limit }) };
  }
  if (args.action === 'collect') {
    const state = await host.collect(args.source, asker);
    if (!state) throw invalid('source', `There is no source named ${args.source}.`);
    return state;
  }
  const { documentId } = args;
  const answer =
    args.action === 'rate'
      ? await host.rate(documentId, args.rating)
      : await host.document(documentId).then((document) => document && fit(document, maxBytes));
  if (!answer) throw invalid('documentId', `There is no document ${documentId}.`);
  return answer;
}
