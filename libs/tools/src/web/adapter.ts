import { randomUUID } from 'node:crypto';
import { didYouMean, type WebToolConfig } from '#config';
import { SetupError, within } from '#support';
import { traceIdOf } from '#telemetry';
import { failedTask, Web, WebError, webUrl, type FieldRule, type Result, type Timing, type Trip } from '#web';
import type { Adapter, Context } from '../adapter.js';
import type { Call } from '../call.js';
import { failed, invalid, reportOf } from '../failure.js';
import { compileHeaders } from '../http/headers.js';
import { argumentsOf, isFetch, WEB_SCHEMA, type LibraryArguments } from './arguments.js';
import { fit } from './fit.js';
import { openHelpers } from './helpers.js';
import { useLibrary } from './library.js';

interface Visit {
  action: 'fetch';
  url: string;
  rules: FieldRule[];
  profile: Trip['profile'];
}

/** A call waits for its turn for at most this share of its time, which leaves the rest for the page. */
const WAITING_SHARE = 2 / 3;
const REVIEW_WAIT_MS = 2000;

function rethrow(error: unknown): never {
  throw error instanceof WebError ? failed(error.message, false, { code: error.code, ...error.details }) : error;
}

export async function openWeb(config: WebToolConfig, context: Context): Promise<Adapter<Visit | LibraryArguments>> {
  const { web: host, secrets, maxResultBytes } = context;
  if (!host) throw new SetupError('A web tool runs only in the tool-proxy.');
  const helpers = await openHelpers(config, context);
  const web = new Web(host.hot, config.toolId, config);
  const profiles = new Map(
    config.profiles?.map(({ name, domains, headers }) => [name, { domains, fill: compileHeaders(headers) }]),
  );
  /** For what is stored instead of being returned. */
  const redacted = (result: Result): Result => JSON.parse(secrets.redactor.json(JSON.stringify(result))) as Result;

  function visit({ url, rules, profile }: Visit, call: Call, timing: Timing): Promise<Result | undefined> {
    const { scheduled, timezone, linksTo } = call.options.crawl ?? {};
    const until = performance.now() + call.remainingMs * WAITING_SHARE;
    const trip = { signal: call.signal, until, profile, timing, scheduled };
    return web.visit(url, { rules, timezone, linksTo, ...helpers.of(call, rules) }, trip).catch(rethrow);
  }

  const fetchForAgent = async (request: Visit, call: Call): Promise<object> => {
    const { url } = request;
    const { correlationId, traceparent } = call.options;
    const traceId = traceIdOf(traceparent) ?? correlationId ?? randomUUID();
    const task = { url, traceId, correlationId, queuedAt: Date.now(), waitedMs: 0 };
    try {
      const result = (await visit(request, call, task))!;
      const { status, missing, notes } = result.page;
      if (status === 'ok') {
        host.log({ ...task, status });
        return fit(result.page, maxResultBytes);
      }
      const id = await within(REVIEW_WAIT_MS, host.review(url, redacted(result))).catch(() => undefined);
      const queued = id ? `The page is in the review queue as ${id}.` : 'The review queue could not be reached.';
      const message = [`Found no ${missing.join(', ')}.`, queued, ...notes].join(' ');
      throw failed(message, false, { code: 'MANUAL_FEEDBACK', stage: 'read', field: missing[0] });
    } catch (thrown) {
      host.log({ ...task, ...failedTask(reportOf(thrown, config.toolId, secrets.redactor)) });
      throw thrown;
    }
  };

  return {
    inputSchema: WEB_SCHEMA,
    fill(scope) {
      const args = argumentsOf(scope.payload);
      if (!isFetch(args)) return args;
      const url = webUrl(args.url);
      if (!url) throw invalid('url', 'url must be an http(s) URL of up to 2048 characters, without a password.');
      const named = profiles.get(args.profile ?? '');
      if (args.profile !== undefined && !named) {
        throw invalid('profile', `There is no profile "${args.profile}"${didYouMean(args.profile, profiles.keys())}`);
      }
      const profile = named && { domains: named.domains, headers: named.fill(scope) };
      return { action: 'fetch', url, rules: args.fields ?? [], profile };
    },
    maxUsage: (request) => (request.action === 'fetch' ? helpers.maxUsage(request.rules) : undefined),
    async send(request, call) {
      call.commit();
      const { crawl, correlationId, traceparent: trace } = call.options;
      if (request.action !== 'fetch')
        return useLibrary(host, request, { correlationId, trace, maxBytes: maxResultBytes });
      if (!crawl) return fetchForAgent(request, call);
      const result = await visit(request, call, crawl.timing);
      crawl.result = result && redacted(result);
      return null;
    },
    close: async () => void (await Promise.all([web.close(), helpers.close()])),
  };
}
