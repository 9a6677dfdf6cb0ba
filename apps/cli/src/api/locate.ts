import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CommandError } from '../errors.js';
import type { ApiOptions } from '../options.js';

export interface Gateway {
  /** Without a slash at its end. */
  url: string;
  key: string;
}

function stored(folder: string, name: string): string | undefined {
  try {
    return readFileSync(join(folder, name), 'utf8').trim() || undefined;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new CommandError(`Cannot read the data folder; give --url and --key instead. ${message}`);
  }
}

function urlOf(host = '127.0.0.1', port = '8080'): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`;
}

/** The message leaves the text out, since a URL may hold a password. */
function normalised(text: string): string {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) {
    throw new CommandError(
      "The gateway's address must be a URL such as http://127.0.0.1:8080; see --url, REACH_URL, REACH_HOST and REACH_PORT.",
    );
  }
  const { origin, pathname } = new URL(text);
  return origin + pathname.replace(/\/$/, '');
}

/** Options win over variables, and those over what an embedded gateway left in its data folder. */
export function locateGateway(options: ApiOptions, env: NodeJS.ProcessEnv = process.env): Gateway {
  const read = (name: string): string | undefined => env[name]?.trim() || undefined;
  const folder = options.data ? resolve(options.data) : resolve(options.dir, '.reach');
  const [host, port] = [read('REACH_HOST'), read('REACH_PORT')];
  const named = options.url ?? read('REACH_URL') ?? (host || port ? urlOf(host, port) : undefined);
  const url = normalised(named ?? stored(folder, 'gateway.url') ?? urlOf());

  let key = options.key?.trim() ?? read('REACH_API_KEY') ?? read('REACH_ADMIN_KEY');
  if (key === undefined) {
    const ownUrl = stored(folder, 'gateway.url');
    const isOwn = ownUrl !== undefined && normalised(ownUrl) === url;
    key = isOwn ? stored(folder, 'admin.key') : undefined;
    if (key === undefined) {
      const advice = ownUrl
        ? isOwn
          ? `That gateway keeps none in ${folder}.`
          : `The key in ${folder} is sent only to ${ownUrl}.`
        : `For an embedded gateway, run "reach start" first, and name its project with --dir; ${folder} holds none.`;
      throw new CommandError(`There is no API key for ${url}: give --key or set REACH_API_KEY.\n${advice}`);
    }
  }
  if (!/^[ -~]+$/.test(key)) throw new CommandError('The API key must be printable ASCII, and not empty.');
  return { url, key };
}
