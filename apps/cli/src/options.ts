import { InvalidArgumentError, type Command } from 'commander';

/** The options that `apiCommand` adds. */
export interface ApiOptions {
  url?: string;
  key?: string;
  dir: string;
  data?: string;
  json?: boolean;
}

/** The options that `listCommand` adds. */
export interface ListOptions extends ApiOptions {
  limit: number;
  cursor?: string;
}

/** A command that talks to a gateway. `usage` is its name and arguments, as in `trace <id>`. */
export function apiCommand(parent: Command, usage: string, description: string, isDefault = false): Command {
  return parent
    .command(usage, { isDefault })
    .description(description)
    .option('--json', 'print JSON')
    .optionsGroup('Finding the gateway:')
    .option('--url <url>', 'default REACH_URL, else REACH_HOST and REACH_PORT, else the embedded one')
    .option('--key <key>', 'default REACH_API_KEY, else REACH_ADMIN_KEY, else the embedded one')
    .option('--dir <dir>', 'the project folder', '.')
    .option('--data <dir>', 'the embedded data folder; default DIR/.reach')
    .optionsGroup('Options:');
}

/** The `list` that a group of commands runs when none is named. */
export function listCommand(group: Command, description: string): Command {
  return apiCommand(group, 'list', description, true)
    .option('--limit <count>', 'the most to show', wholeNumber, 100)
    .option('--cursor <cursor>', 'go on where an earlier list ended');
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError('It must be 1 or more, in digits.');
  return Number(text);
}

export function positiveNumber(text: string): number {
  if (!(Number(text) > 0 && Number(text) < Infinity)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function readDuration(text: string): number {
  const [, amount, unit = 'ms'] = /^(\d{1,12}(?:\.\d+)?)(ms|s|m|h|d)?$/.exec(text) ?? [];
  return Math.round(Number(amount) * UNIT_MS[unit]!);
}

/** Milliseconds, or a number with a unit, as in `30s`. */
export function durationMs(text: string): number {
  const ms = readDuration(text);
  if (Number.isNaN(ms)) throw new InvalidArgumentError('It must be a duration, such as 500ms, 30s or 5m.');
  return ms;
}

/** Epoch milliseconds, an ISO 8601 time with a zone, or how long ago, as in `2h`. */
export function pastTime(text: string): number {
  if (/^\d{12,14}$/.test(text)) return Number(text);
  const isZoned = /^\d{4}-\d\d-\d\dT.*(Z|[+-]\d\d:\d\d)$/.test(text);
  const time = isZoned ? Date.parse(text) : /\D$/.test(text) ? Date.now() - readDuration(text) : NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError('It must be an age such as 2h, a time such as 2027-01-31T09:30:00Z, or epoch ms.');
  return Math.max(0, time);
}
