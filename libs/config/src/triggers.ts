import { isJsonObject, valueAt } from '#json';
import { triggerProblems } from '#triggers';
import { entriesOf, repeats } from './entries.js';
import { formatPath, under, type Finding } from './problem.js';
import { shapeFindings } from './shape/validate.js';
import { wrongValue } from './shape/words.js';
import { TRIGGER_SHAPES, type TriggerConfig } from './trigger-shapes.js';

function triggerFindings(trigger: unknown): Finding[] {
  if (!isJsonObject(trigger)) return [{ path: [], message: wrongValue({ type: 'object' }, trigger) }];
  const types = Object.keys(TRIGGER_SHAPES);
  const { type } = trigger as unknown as TriggerConfig;
  if (!types.includes(type)) return [{ path: ['type'], message: wrongValue({ enum: types }, type) }];
  const findings = shapeFindings(TRIGGER_SHAPES[type], trigger);
  return findings.length > 0 ? findings : triggerProblems(trigger as unknown as TriggerConfig);
}

/** What is wrong with the `triggers` of a settings file. */
export function triggersFindings(settings: unknown): Finding[] {
  const triggers = valueAt(settings, ['triggers']);
  if (!Array.isArray(triggers)) return [];
  return [
    ...triggers.flatMap((trigger, at) => under(['triggers', at], triggerFindings(trigger))),
    ...repeats(entriesOf(settings, 'triggers'), ({ entry }) => entry.triggerId).map(({ name, first, again }) => ({
      path: [...again.path, 'triggerId'],
      message: `"${name}" is already used by ${formatPath(first.path)}`,
    })),
  ];
}

function secretVariables(trigger: TriggerConfig): (string | undefined)[] {
  switch (trigger.type) {
    case 'webhook':
      return [trigger.secretEnv, trigger.previousSecretEnv];
    case 'kafka':
      return [trigger.sasl?.passwordEnv, trigger.tls?.keyEnv];
    case 'outbox':
      return [trigger.dsnEnv];
    case 'cron':
      return [];
  }
}

/** The environment variables that hold the triggers' secrets, each also as `NAME_FILE`. */
export function triggerSecretNames(triggers: readonly TriggerConfig[]): string[] {
  return triggers.flatMap(secretVariables).flatMap((name) => (name ? [name, `${name}_FILE`] : []));
}
