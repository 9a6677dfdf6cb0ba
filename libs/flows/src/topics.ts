import { PRIORITIES, type EventHead, type Priority } from '#events';
import { digest } from '#json';

/** As the bus's port has it. */
export interface Topic {
  name: string;
  transient?: boolean;
  single?: boolean;
  paced?: boolean;
}

export const TOPICS = {
  events: { name: 'events', paced: true },
  urgentEvents: { name: 'events.high' },
  /** Outcomes of flows that the bus owns. */
  outcomes: { name: 'outcomes' },
  /** Inputs for parked flows. It alone backs up while the ledger is away. */
  parked: { name: 'parked' },
  /** Ended flows that could not be archived at once. */
  history: { name: 'history' },
  beats: { name: 'beats', transient: true, single: true },
  calls: { name: 'calls', transient: true },
  /** Messages for one process. */
  inbox: { name: 'inbox', transient: true },
  /** Hosts' replies to a router's invitations. Hosts may not write to `inbox`, where they could forge a tool's reply. */
  bids: { name: 'bids', transient: true },
  /** Messages for every process. */
  signals: { name: 'signals', transient: true, single: true },
  /** Chunks that executors and models stream. */
  feed: { name: 'feed', transient: true },
  /** What gateways' clients follow, for routers. */
  following: { name: 'following', transient: true, single: true },
  /** Which gateways have remote agents' tasks or pollers, for the other gateways. */
  desks: { name: 'desks', transient: true, single: true },
  /** What each process has counted, for routers. */
  stats: { name: 'stats', transient: true, single: true },
} as const satisfies Record<string, Topic>;

/** Events with an `orderKey` share one topic whatever their priority, or they could overtake each other. */
export function eventTopic({ priority, orderKey }: EventHead): Topic {
  return priority === 'high' && orderKey === undefined ? TOPICS.urgentEvents : TOPICS.events;
}

/** Kafka confuses `.` with `_`, and some file systems upper with lower case. */
function prefixOf(agent: string): string {
  if (/^[a-z0-9-]+$/.test(agent)) return `tasks.${agent}`;
  return `tasks.${agent.replace(/[^A-Za-z0-9]/g, '-')}.${digest(agent).slice(0, 8)}`;
}

/** Named like the agent's tasks, so that whoever may not read those cannot read these. */
export function handOverTopic(agent: string): Topic {
  return { name: `${prefixOf(agent)}.handed`, transient: true };
}

const taskTopicsByAgent = new Map<string, Record<Priority, Topic>>();

export function taskTopics(agent: string): Record<Priority, Topic> {
  let topics = taskTopicsByAgent.get(agent);
  if (!topics) {
    const entries = PRIORITIES.map((priority) => [priority, { name: `${prefixOf(agent)}.${priority}` }]);
    taskTopicsByAgent.set(agent, (topics = Object.fromEntries(entries) as Record<Priority, Topic>));
  }
  return topics;
}
