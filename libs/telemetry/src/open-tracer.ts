import { log } from '#support';
import type { Tracer } from './tracer.js';

export type { OpenSpan, Tracer } from './tracer.js';

/** Undefined, with nothing loaded, unless OpenTelemetry's variables name a collector. The SDK reads them itself. */
export async function openTracer(tiers: readonly string[]): Promise<Tracer | undefined> {
  const { env } = process;
  if (!env.OTEL_EXPORTER_OTLP_ENDPOINT && !env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT) return undefined;
  if (env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || env.OTEL_TRACES_EXPORTER === 'none') return undefined;
  if ((env.OTEL_EXPORTER_OTLP_TRACES_PROTOCOL || env.OTEL_EXPORTER_OTLP_PROTOCOL) === 'grpc') {
    log.warn("Tracing is off: set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and use the collector's HTTP port");
    return undefined;
  }
  return new (await import('./tracer.js')).Tracer(tiers.length === 1 ? `reach-${tiers[0]}` : 'reach');
}
