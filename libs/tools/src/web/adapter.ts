import { didYouMean, type WebToolConfig } from '#config';
import { stringifyJson } from '#json';
import { SetupError } from '#support';
import { Web, WebError, webUrl, type FieldRule, type Trip } from '#web';
import type { Adapter, Context } from '../adapter.js';
import { failed, invalid } from '../failure.js';
import { compileHeaders } from '../http/headers.js';
import { compileCheck } from '../schema.js';
import { WEB_SCHEMA, type WebArguments } from './arguments.js';
import { fit } from './fit.js';
import { openHelpers } from './helpers.js';

interface Visit {
  url: string;
  rules: FieldRule[];
  profile: Trip['profile'];
}

/** A call waits for its turn for at most this share of its time, which leaves the rest for the page. */
const WAITING_SHARE = 2 / 3;

export async function openWeb(config: WebToolConfig, context: Context): Promise<Adapter<Visit>> {
  if (!context.web) throw new SetupError('A web tool runs only in the tool-proxy.');
  const helpers = await openHelpers(config, context);
  const web = new Web(context.web.hot, config.toolId, config);
  const check = compileCheck(WEB_SCHEMA);
  const profiles = new Map(
    config.profiles?.map(({ name, domains, headers }) => [name, { domains, fill: compileHeaders(headers) }]),
  );
  return {
    inputSchema: WEB_SCHEMA,
    fill(scope) {
      check(scope.payload);
      const args = JSON.parse(stringifyJson(scope.payload)) as WebArguments;
      const url = webUrl(args.url);
      if (!url) throw invalid('url', 'url must be an http(s) URL of up to 2048 characters, without a password.');
      const profile = profiles.get(args.profile ?? '');
      if (args.profile !== undefined && !profile) {
        throw invalid('profile', `There is no profile "${args.profile}"${didYouMean(args.profile, profiles.keys())}`);
      }
      return {
        url,
        rules: args.fields ?? [],
        profile: profile && { domains: profile.domains, headers: profile.fill(scope) },
      };
    },
    maxUsage: ({ rules }) => helpers.maxUsage(rules),
    async send({ url, rules, profile }, call) {
      call.commit();
      const until = performance.now() + call.remainingMs * WAITING_SHARE;
      const trip = { signal: call.signal, until, profile, timing: { waitedMs: 0 } };
      const { page } = (await web.visit(url, { rules, ...helpers.of(call, rules) }, trip).catch(rethrow))!;
      if (page.status === 'ok') return fit(page, context.maxResultBytes);
      const message = [`Found no ${page.missing.join(', ')} in the page.`, ...page.notes].join(' ');
      throw failed(message, false, { code: 'MANUAL_FEEDBACK', stage: 'read', field: page.missing[0] });
    },
    close: async () => void (await Promise.all([web.close(), helpers.close()])),
  };
}

function rethrow(error: unknown): never {
  throw error instanceof WebError ? failed(error.message, false, { code: error.code, ...error.details }) : error;
}
