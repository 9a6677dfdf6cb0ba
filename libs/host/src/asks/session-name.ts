import { sessionSpaceOf, type Accepted } from '#flows';

export function sessionNameOf(flow: Accepted): string | undefined {
  const key = flow.event.orderKey ?? flow.event.correlationId;
  return key === undefined ? undefined : JSON.stringify([sessionSpaceOf(flow) ?? '', key]);
}
