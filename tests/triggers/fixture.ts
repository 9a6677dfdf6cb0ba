import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { openKafkaClient } from '#bus';
import { until, writeProject, type Api, type Install } from '#dev/rig';
import { hasEnded } from '#events';

export const unique = (stem: string) => `${stem}_${randomBytes(4).toString('hex')}`;

/** Every event goes to an agent that answers with the names of the variables that it can see. */
export const projectWith = (triggers: object[]) => ({
  'reach.config.json': { partitions: 2, triggers },
  'routes.json': {
    routes: [{ routeId: 'all', matchWhen: { source: { $not: 'reach' } }, targets: [{ agent: 'any' }] }],
  },
  'executors/any.mjs': `export default {
    name: 'any',
    handle: async () => ({ success: true, output: Object.keys(process.env).filter((name) => name.startsWith('HOOK_')) }),
  };`,
});

export const editTriggers = ({ dir }: Install, triggers: object[]) =>
  writeProject({ 'reach.config.json': projectWith(triggers)['reach.config.json'] }, dir);

export async function viewOf(api: Api, triggerId: string) {
  return (await api.get('/v1/triggers')).body.items.find((view: { triggerId: string }) => view.triggerId === triggerId);
}

export function untilStatus(api: Api, triggerId: string, status: string, cause = /^/) {
  let view: { status: string; cause?: string } | undefined;
  return until(
    () => `${triggerId} to be ${status}; it is ${JSON.stringify(view)}`,
    async () => (view = await viewOf(api, triggerId))?.status === status && cause.test(view!.cause ?? ''),
  );
}

/** The ended events of a type, oldest first, once there are `count` that are not duplicates. */
export function eventsOf(api: Api, eventType: string, count: number) {
  return until(`${count} events of type ${eventType}`, async () => {
    const all = await api.list(`/v1/events?eventType=${eventType}`);
    const ended = all.filter(({ status }) => hasEnded(status) && status !== 'duplicate');
    return ended.length >= count && ended.sort((a, b) => (a.eventId < b.eventId ? -1 : 1));
  });
}

export const keptBytes = ({ payload }: { payload?: Record<string, unknown> }) =>
  Buffer.from(payload!.base64 as string, 'base64');

export async function createTopics(broker: string, topics: string[]) {
  const admin = (await openKafkaClient({ brokers: broker.split(',') })).admin();
  await admin.connect();
  await admin.createTopics({
    waitForLeaders: false,
    timeout: 25_000,
    topics: topics.map((topic) => ({ topic, numPartitions: 2 })),
  });
  return admin;
}

/** Produces a record for each line. */
export function kcat(broker: string, topic: string, lines: string | Buffer, ...args: string[]) {
  return new Promise<void>((resolve, reject) => {
    const child = execFile('kcat', ['-P', '-b', broker, '-t', topic, ...args], (error) =>
      error ? reject(error) : resolve(),
    );
    child.stdin!.end(lines);
  });
}
