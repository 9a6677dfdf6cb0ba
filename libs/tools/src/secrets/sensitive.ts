import { unescape } from 'node:querystring';
import { toolVariables, type ToolConfig } from '#config';

/** A URL's template up to the end of its host, unless it has credentials. */
const ORIGIN = /^(https?:\/\/)?[^/?@]*(?=[/?]|$)/i;
const PLAIN_VARIABLES = /^(PATH|HOME|LANG|LC_\w+|TZ|TMPDIR|USER|NODE_ENV)$/;
const CREDENTIAL_NAME = /key|token|secret|sig|pass|pwd|auth|code/i;

/** The variables that a tool uses for anything but saying where its downstream is and what it is called. */
export function secretVariables(tool: ToolConfig): string[] {
  const hostless = (url: string | undefined): string | undefined => url?.replace(ORIGIN, 'http://host');
  const auth = 'auth' in tool ? tool.auth : undefined;
  const rest = {
    ...tool,
    endpoint: 'endpoint' in tool ? hostless(tool.endpoint) : undefined,
    command: 'command' in tool && tool.command ? ['program', ...tool.command.slice(1)] : undefined,
    auth: auth && { ...auth, tokenUrl: hostless(auth.tokenUrl), scope: undefined, audience: undefined },
    address: undefined,
    model: undefined,
  };
  return toolVariables(rest as ToolConfig).filter((name) => !PLAIN_VARIABLES.test(name));
}

/** Long and not made of words, like the last segment of a chat webhook's URL. */
const looksRandom = (text: string): boolean =>
  text.length >= 16 && (/[a-z]\d+[a-z]|\d[a-z]+\d/i.test(text) || /[a-z][A-Z]{2}|\d{8}/.test(text));

/** What must be hidden of a variable's value. Of a URL that only locates a service, that is its credentials alone. */
export function secretsIn(value: string, sensitive: boolean): string[] {
  const whole = sensitive ? [value.trim(), value.trim().replace(/^(bearer|basic|token) +/i, '')] : [];
  if (!value.includes('://') || !URL.canParse(value)) return whole;
  const { protocol, username, password, pathname, searchParams } = new URL(value);
  const isWeb = protocol.startsWith('http');
  const parts = [password || (isWeb ? username : ''), ...(isWeb ? pathname.split('/').filter(looksRandom) : [])].map(
    (part) => unescape(part),
  );
  for (const [name, text] of searchParams) if (CREDENTIAL_NAME.test(name) || looksRandom(text)) parts.push(text);
  // A web address with no credential in it is no secret wherever it is used, for example as a link in a body.
  return isWeb ? parts : [...whole, ...parts];
}
