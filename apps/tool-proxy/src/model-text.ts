import { toFeed } from '#flows';
import type { Platform } from '#platform';
import type { MaskedStream } from '#telemetry';
import type { Tool } from '#tools';
import type { IncomingCall } from './incoming.js';

/** A model's text is masked by the values in its event. An approved call has no host left to ask for that. */
export const masksByEvent = ({ mask }: Platform, { approved }: IncomingCall, { config }: Tool): boolean =>
  mask.isOn && config.type === 'model' && !approved;

/** Takes what a model says to those who follow its event. */
export function modelText(platform: Platform, { request, grant }: IncomingCall, tool: Tool): MaskedStream | undefined {
  if (tool.config.type !== 'model') return undefined;
  const { eventId, correlationId, origin } = request.subject;
  const chunk = { eventId, correlationId, origin, agent: grant.agent, toolId: tool.id };
  return platform.mask.stream(request.event, (text) => platform.hint(toFeed(chunk, JSON.stringify(text))));
}
