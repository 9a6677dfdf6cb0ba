import { DEFAULT_DEADLINE_MS } from '#budgets';
import { compileMatch, explainMismatch, RouteIndex, shadowedRoutes } from '#match';
import type { ExecutorInfo } from './check.js';
import { declaredTool } from './declared-tool.js';
import type { Problem } from './problem.js';
import type { Project } from './project.js';
import type { RouteConfig, TargetConfig } from './route-shapes.js';
import { didYouMean } from './suggest.js';

function eventTypeProblems(project: Project, route: RouteConfig, executor: ExecutorInfo): Problem[] {
  const { name, supportedEventTypes: supported } = executor;
  const { eventType = {} } = route.matchWhen;
  if (!supported) return [];
  const options: unknown[] = [eventType].flat();
  return options.flatMap((option, at) => {
    const matches = compileMatch({ eventType: option });
    if (supported.some((type) => matches({ eventType: type }))) return [];
    const what = typeof option === 'string' ? `does not support "${option}"` : 'supports no event type that matches';
    return {
      place: project.placeOf(route, ['matchWhen', 'eventType', ...(Array.isArray(eventType) ? [at] : [])]),
      message: `agent "${name}" ${what}; it supports ${supported.join(', ') || 'none'}`,
    };
  });
}

/** A write starts only if its whole timeout fits in what is left, and some time has always gone by. */
function writeProblems(project: Project, route: RouteConfig, target: TargetConfig, executor: ExecutorInfo): Problem[] {
  const deadlineMs = route.budget?.deadlineMs ?? DEFAULT_DEADLINE_MS;
  const attemptMs = target.timeoutMs ?? route.timeoutMs ?? Infinity;
  const limitMs = Math.min(attemptMs, deadlineMs);
  return (executor.tools ?? []).flatMap((toolId) => {
    const tool = declaredTool(project.tools, toolId);
    if (!tool?.writes || tool.timeoutMs < limitMs) return [];
    return {
      place:
        attemptMs <= deadlineMs
          ? project.placeOf(target.timeoutMs ? target : route, ['timeoutMs'])
          : project.placeOf(route, ['budget', 'deadlineMs']),
      message:
        `agent "${executor.name}" could never start the write "${toolId}": its timeout of ${tool.timeoutMs} ms ` +
        `must be less than the ${limitMs} ms allowed here`,
    };
  });
}

export function targetProblems(project: Project, executors: ReadonlyMap<string, ExecutorInfo>): Problem[] {
  const remote = new Set(Object.keys(project.settings.agents).filter((name) => project.settings.agents[name]!.remote));
  return project.routes.flatMap((route) =>
    route.targets.flatMap((target) => {
      if (target.agent === undefined) return [];
      const executor = executors.get(target.agent);
      if (executor) {
        return [...eventTypeProblems(project, route, executor), ...writeProblems(project, route, target, executor)];
      }
      if (remote.has(target.agent)) return [];
      const advice =
        didYouMean(target.agent, [...executors.keys(), ...remote]) ||
        '; add it to executors/, or mark it "remote" under "agents" in reach.config';
      return { place: project.placeOf(target, ['agent']), message: `unknown agent "${target.agent}"${advice}` };
    }),
  );
}

/** Only a warning, since an agent that is hosted from another folder may have it. */
export function capabilityWarnings(project: Project, executors: readonly ExecutorInfo[]): Problem[] {
  const profiles = [...executors, ...Object.values(project.settings.agents)].map(({ profile }) => profile);
  const known = profiles.flatMap((profile) => profile?.capabilities ?? []).filter((name) => typeof name === 'string');
  return project.routes
    .flatMap(({ targets }) => targets)
    .filter(({ capability }) => capability !== undefined && !known.includes(capability))
    .map((target) => ({
      place: project.placeOf(target, ['capability']),
      message: `no agent's profile here has the capability "${target.capability}"${didYouMean(target.capability!, known)}`,
    }));
}

export function sampleProblems(project: Project): Problem[] {
  const index = new RouteIndex(project.routes);
  return project.routes.flatMap((route) =>
    (route.samples ?? []).flatMap((sample) => {
      const event = { payload: {}, ...sample };
      const taken = index.match(event, () => event.payload);
      if (taken.includes(route)) return [];
      const instead = taken.map(({ routeId }) => `"${routeId}"`).join(' and ');
      const reason = explainMismatch(route.matchWhen, event) ?? `"${taken.at(-1)!.routeId}" is tried first`;
      return {
        place: project.placeOf(sample),
        message: `this sample takes ${instead ? `route ${instead}` : 'no route'}: ${reason}`,
      };
    }),
  );
}

export function shadowWarnings(project: Project): Problem[] {
  return shadowedRoutes(project.routes).map(({ route, by }) => ({
    place: project.placeOf(route),
    message: `route "${route.routeId}" is never taken: "${by.routeId}" is tried first and matches all of its events`,
  }));
}
