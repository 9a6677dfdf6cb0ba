import { gateOf, taskTopics, TOPICS, type Topic } from '#flows';
import { countHeld, countParked, liveHosts, pausedGates, type Ledger, type Parked } from '#ledger';
import { HOT, type Platform } from '#platform';
import { within } from '#support';
import { gauge, type Metric, type Sample } from '#telemetry';

const WAIT_MS = 2000;
const ROUTER_TOPICS = [TOPICS.events, TOPICS.urgentEvents, TOPICS.outcomes, TOPICS.parked, TOPICS.history];

interface AgentState {
  agent: string;
  hosts: number;
  held: number;
  paused: boolean;
}

/** The state of the whole installation. What a server did not tell in time is unset, and never taken for zero. */
export interface Survey {
  backlog?: { tier: string; agent: string; messages: number }[];
  stored?: { agents: AgentState[]; heldForTools: [tool: string, held: number][]; parked: Parked };
  tools: { tool: string; up: boolean }[];
}

const ifAnswered = <T>(asking: Promise<T>): Promise<T | undefined> => within(WAIT_MS, asking).catch(() => undefined);

export async function survey(platform: Platform, ledger: Ledger): Promise<Survey> {
  const stored = await ifAnswered(readLedger(platform, ledger));
  const [backlog, tools] = await Promise.all([ifAnswered(readBacklog(platform, stored)), readTools(platform)]);
  return { backlog, stored, tools };
}

async function readLedger(platform: Platform, { db }: Ledger): Promise<Survey['stored']> {
  const hosts = await liveHosts(db, platform.settings.leaseMs);
  const names = platform.agentNames(hosts);
  const [held, paused, parked] = [await countHeld(db, 'agent', names), await pausedGates(db), await countParked(db)];
  const agents = names.map((agent, index) => ({
    agent,
    hosts: hosts.filter((host) => host.agents.includes(agent)).length,
    held: held[index]!,
    paused: paused.has(gateOf('agent', agent)),
  }));
  const ids = platform.project.tools.map(({ toolId }) => toolId);
  const heldForTools = (await countHeld(db, 'tool', ids)).map((count, index): [string, number] => [ids[index]!, count]);
  return { agents, heldForTools, parked };
}

/** Parked work counts only where one more replica could do it, so not while it sleeps or is paused. */
async function readBacklog(platform: Platform, stored: Survey['stored']): Promise<Survey['backlog']> {
  const { bus } = platform;
  const agents = stored?.agents ?? platform.agentNames([]).map((agent) => ({ agent, held: 0, paused: false }));
  const topicsOf = (agent: string): Topic[] => Object.values(taskTopics(agent));
  const lags = await Promise.all([
    bus.backlog('router', ROUTER_TOPICS),
    bus.backlog('tool-proxy', [TOPICS.calls]),
    bus.backlog(
      'executor-host',
      agents.flatMap(({ agent }) => topicsOf(agent)),
    ),
  ]);
  const records = Object.assign({}, ...lags) as Record<string, number>;
  const lag = (topics: Topic[]): number =>
    topics.reduce((sum, topic) => sum + bus.messagesInLast(topic, records[topic.name]!), 0);
  return [
    { tier: 'router', agent: '', messages: lag(ROUTER_TOPICS) + (stored?.parked.dueFlows ?? 0) },
    { tier: 'tool-proxy', agent: '', messages: lag([TOPICS.calls]) + (stored?.parked.dueCalls ?? 0) },
    ...agents.map(({ agent, held, paused }) => ({
      tier: 'executor-host',
      agent,
      messages: lag(topicsOf(agent)) + (paused ? 0 : held),
    })),
  ];
}

async function readTools({ project, hot }: Platform): Promise<Survey['tools']> {
  const ids = project.tools.map(({ toolId }) => toolId);
  const states = await hot.get(ids.flatMap((id) => [HOT.breaker(id), HOT.down(id)]));
  return ids.map((tool, index) => ({ tool, up: (states[2 * index] ?? states[2 * index + 1]) === undefined }));
}

export function surveyMetrics({ backlog = [], stored, tools }: Survey): Metric[] {
  const { agents = [], parked } = stored ?? {};
  const byAgent = (field: 'hosts' | 'held'): Sample[] => agents.map((one) => [{ agent: one.agent }, one[field]]);
  return [
    gauge(
      'reach_backlog',
      'Messages on the bus, plus parked work that is due.',
      backlog.map(({ messages, ...labels }) => [labels, messages]),
    ),
    gauge('reach_agent_hosts', 'Live hosts of an agent.', byAgent('hosts')),
    gauge('reach_agent_held', 'Events that wait because an agent is absent or paused.', byAgent('held')),
    gauge(
      'reach_dead_letters',
      'Events that wait for an operator.',
      parked ? (['dead', 'manual'] as const).map((status) => [{ status }, parked[status]]) : [],
    ),
    gauge('reach_confirmations_pending', 'Calls that wait for a person.', parked?.confirmations ?? []),
    gauge(
      'reach_tool_up',
      "0 while a tool's breaker is open or its health probe fails.",
      tools.map(({ tool, up }) => [{ tool }, Number(up)]),
    ),
  ];
}
