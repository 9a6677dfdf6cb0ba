import type { KafkaTrigger, TriggerConfig } from '#config';

/**
 * Whoever can write to a topic chooses a record's source. Under another trigger's, it would reach that trigger's routes
 * and take its business keys, so this throws.
 */
export function checkSource(source: string, own: KafkaTrigger, all: readonly TriggerConfig[]): void {
  const shown = (): string => JSON.stringify(source.slice(0, 256));
  if (own.sources && !own.sources.includes(source)) throw new Error(`source: ${shown()} is not in its sources.`);
  if (source === (own.source ?? own.triggerId)) return;
  const owner = all.find((other) => other.triggerId !== own.triggerId && owns(other, source, own));
  if (owner) throw new Error(`source: ${shown()} belongs to trigger "${owner.triggerId}".`);
}

/** A template owns what starts with its fixed beginning, unless both triggers were given that beginning. */
function owns(other: TriggerConfig, source: string, own: KafkaTrigger): boolean {
  const text = other.source ?? other.triggerId;
  const at = text.indexOf('${');
  if (at < 0) return source === text;
  const prefix = text.slice(0, at);
  return source === other.triggerId || (at > 0 && source.startsWith(prefix) && !own.source?.startsWith(prefix));
}
