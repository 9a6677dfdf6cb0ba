import type { CronTrigger, KafkaTrigger, TriggerConfig, WebhookTrigger } from '#config';
import { PLATFORM_SOURCE } from '#events';
import { messageOf } from '#support';
import { intervalMsOf } from './cron/interval.js';
import { Pattern } from './cron/pattern.js';
import { Zone } from './cron/zone.js';
import { compileField, FIELDS, ORIGIN_ROOTS, type Field } from './fields.js';
import { credentialHeaders, providerOf } from './webhook/providers.js';

type Causes = Record<string, string | false | undefined>;

const ORIGIN_KEYS: Record<string, string[]> = { record: ['topic', 'partition', 'offset', 'key'], tick: ['at'] };

/** What `check` returns, or the message of what it throws. */
function causeFrom(check: () => string | false | undefined): string | false | undefined {
  try {
    return check();
  } catch (error) {
    return messageOf(error);
  }
}

function templateCause(trigger: TriggerConfig, field: Field, text: string): string | undefined {
  const { type } = trigger;
  const template = compileField(field, text);
  const roots = ['payload', (type === 'webhook' || type === 'kafka') && 'headers', ORIGIN_ROOTS[type]].filter(Boolean);
  for (const { path } of template.placeholders) {
    const [root = '', key = ''] = path;
    if (!roots.includes(root) || !key) return `can read only ${roots.map((name) => `\${${name}.…}`).join(', ')}`;
    if (ORIGIN_KEYS[root]?.includes(key) === false) return `${root} has only ${ORIGIN_KEYS[root].join(', ')}`;
    if (root === 'headers' && type === 'webhook' && credentialHeaders(trigger).includes(key))
      return `must not read the ${key} header, which holds a credential`;
  }
  if (field !== 'bizKey') return undefined;
  if (type === 'cron' && !template.roots.has('tick')) return 'must use ${tick.at}, or later ticks would be duplicates';
  return template.roots.size === 0
    ? 'needs a placeholder, or every event would be a duplicate of the first'
    : undefined;
}

function webhookCauses(trigger: WebhookTrigger): Causes {
  const { provider, toleranceSec } = trigger;
  const only = (providers: string[], ...keys: (keyof WebhookTrigger)[]): Causes =>
    Object.fromEntries(
      keys.map((key) => [
        key,
        key in trigger && !providers.includes(provider) && `is only for provider ${providers.join(' or ')}`,
      ]),
    );
  return {
    ...only(['hmac', 'token'], 'header', 'prefix'),
    ...only(['hmac'], 'algorithm', 'encoding', 'timestampHeader'),
    toleranceSec: !!toleranceSec && !providerOf(trigger).timestamp && 'has no effect, since no timestamp is signed',
  };
}

function kafkaCauses({ brokers, brokersEnv, tls }: KafkaTrigger): Causes {
  return {
    brokersEnv: brokers && brokersEnv && 'give brokers or brokersEnv, not both',
    tls: !tls?.certEnv !== !tls?.keyEnv && 'needs both certEnv and keyEnv, or neither',
  };
}

/** What is wrong with a schedule, if anything. */
export function scheduleCause(schedule: string): string | undefined {
  if (intervalMsOf(schedule)) return undefined;
  if (schedule.startsWith('@every')) return 'must be a whole number of s, m, h or d, as in "@every 90s"';
  const never = causeFrom(() => new Pattern(schedule).next(0) === Infinity && 'No such date exists');
  return never ? `must be a cron expression of 5 or 6 fields. ${never}` : undefined;
}

function cronCauses({ schedule, timezone = 'UTC' }: CronTrigger): Causes {
  return {
    schedule: scheduleCause(schedule),
    timezone: causeFrom(() => void new Zone(timezone)) && 'must be an IANA time zone, such as Asia/Shanghai',
  };
}

/** What is wrong with a trigger that has the right shape. */
export function triggerProblems(trigger: TriggerConfig): { path: string[]; message: string }[] {
  const causes: Causes = {
    ...(trigger.type === 'webhook' && webhookCauses(trigger)),
    ...(trigger.type === 'kafka' && kafkaCauses(trigger)),
    ...(trigger.type === 'cron' && cronCauses(trigger)),
  };
  for (const field of FIELDS) {
    const text = trigger[field];
    if (text) causes[field] = causeFrom(() => templateCause(trigger, field, text));
  }
  if ((trigger.source ?? trigger.triggerId) === PLATFORM_SOURCE)
    causes[trigger.source ? 'source' : 'triggerId'] = `"${PLATFORM_SOURCE}" is the source of platform events`;
  return Object.entries(causes).flatMap(([key, message]) => (message ? [{ path: [key], message }] : []));
}
