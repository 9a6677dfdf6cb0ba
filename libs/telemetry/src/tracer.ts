import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Attributes } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor } from '@opentelemetry/sdk-trace-base';
import type { Accepted, Run, Subject } from '#flows';
import { within } from '#support';
import { readTraceparent } from './traceparent.js';

const FLUSH_LIMIT_MS = 2000;

export interface OpenSpan {
  traceparent: string;
  /** Of an error only the code is kept, since its message may quote a payload. */
  end(outcome?: string, error?: { code: string }): void;
}

type About = Partial<Pick<Subject, 'eventId' | 'correlationId'>>;

/** One span in each tier. Its context travels in the messages, so nothing here depends on the async context. */
export class Tracer {
  private readonly provider: BasicTracerProvider;

  constructor(serviceName: string) {
    this.provider = new BasicTracerProvider({
      resource: defaultResource()
        .merge(resourceFromAttributes({ 'service.name': serviceName }))
        .merge(detectResources({ detectors: [envDetector] })),
      spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
    });
  }

  /** Replaces the sender's context with the gateway's. */
  accept(accepted: Accepted): void {
    this.pass('accept', SpanKind.PRODUCER, accepted, {});
  }

  /** Replaces the gateway's context, or that of the run which caused the event, with the router's. */
  route(accepted: Accepted, routes: readonly { routeId: string }[]): void {
    this.pass('route', SpanKind.CONSUMER, accepted, { 'reach.routes': routes.map(({ routeId }) => routeId) });
  }

  run({ event, trace: parent }: Accepted, { agent, attempts }: Run): OpenSpan {
    const attributes = { 'reach.agent': agent, 'reach.attempt': attempts + 1 };
    return this.open(`run ${agent}`, SpanKind.CONSUMER, parent, event, attributes);
  }

  call(subject: Subject, toolId: string): OpenSpan {
    return this.open(`call ${toolId}`, SpanKind.CLIENT, subject.trace, subject, { 'reach.tool': toolId });
  }

  /** A web source's page. Its parent is the call that asked for it or the visit that led to it, if any. */
  visit(source: string, { trace: parent, correlationId }: Partial<Pick<Subject, 'trace' | 'correlationId'>>): OpenSpan {
    return this.open(`visit ${source}`, SpanKind.CLIENT, parent, { correlationId }, { 'reach.source': source });
  }

  close(): Promise<unknown> {
    return within(FLUSH_LIMIT_MS, this.provider.shutdown());
  }

  private pass(name: string, kind: SpanKind, accepted: Accepted, attributes: Attributes): void {
    const { event, lineage, trace: parent = lineage?.trace } = accepted;
    const span = this.open(name, kind, parent, event, { 'reach.event.type': event.eventType, ...attributes });
    accepted.trace = span.traceparent;
    span.end();
  }

  private open(name: string, kind: SpanKind, parent: string | undefined, about: About, more: Attributes): OpenSpan {
    const remote = readTraceparent(parent);
    const context = remote ? trace.setSpanContext(ROOT_CONTEXT, { ...remote, isRemote: true }) : ROOT_CONTEXT;
    const attributes = { 'reach.event.id': about.eventId, 'reach.correlation.id': about.correlationId, ...more };
    const span = this.provider.getTracer('agent-reach').startSpan(name, { kind, attributes }, context);
    const { traceId, spanId, traceFlags } = span.spanContext();
    return {
      traceparent: `00-${traceId}-${spanId}-0${traceFlags & 1}`,
      end(outcome, error) {
        span.setAttributes({ 'reach.outcome': outcome, 'error.type': error?.code });
        if (error) span.setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      },
    };
  }
}
