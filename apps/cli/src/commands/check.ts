import {
  checkProject,
  ConfigError,
  formatProblem,
  loadProject,
  type ExecutorInfo,
  type Problem,
  type Project,
} from '#config';
import { loadExecutors } from '#launcher';
import { counted, duration } from '#views';
import { EXIT } from '../errors.js';
import { worstCaseOf, type TargetCase, type WorstCase } from '../project/worst-case.js';
import { note, print, printJson } from '../terminal/output.js';
import { table } from '../terminal/table.js';

interface Report {
  errors: Problem[];
  warnings: Problem[];
  /** Unset where the project did not load. */
  counts?: Record<'route' | 'sample' | 'agent' | 'tool', number>;
  routes: WorstCase[];
}

/** What executors print while they load goes to standard error, so that it cannot spoil the report. */
async function executorsOf(project: Project): Promise<readonly ExecutorInfo[]> {
  const { write } = process.stdout;
  process.stdout.write = (chunk: string | Uint8Array): boolean => process.stderr.write(chunk) || true;
  try {
    const pool = await loadExecutors(project, process.env);
    await pool.close();
    return pool.executors;
  } finally {
    process.stdout.write = write;
  }
}

async function examine(dir: string): Promise<Report> {
  try {
    const project = await loadProject(dir);
    const executors = await executorsOf(project);
    const { routes, tools } = project;
    const sample = routes.reduce((sum, { samples = [] }) => sum + samples.length, 0);
    return {
      ...checkProject(project, executors),
      counts: { route: routes.length, sample, agent: executors.length, tool: tools.length },
      routes: routes.map((route) => worstCaseOf(route, tools, executors)),
    };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    return { errors: error.problems, warnings: [], routes: [] };
  }
}

function targetText({ agent, attemptMs, attempts, slowestTool: tool }: TargetCase): string {
  const text = `${agent} ${attemptMs === null ? 'no timeout' : duration(attemptMs)} x ${attempts}`;
  if (!tool || (attemptMs !== null && tool.fallbacks === 0)) return text;
  const shared = tool.fallbacks > 0 ? `, shared with ${counted(tool.fallbacks, 'fallback')}` : '';
  return `${text} (${tool.toolId}: ${duration(tool.timeoutMs)} a call${shared})`;
}

function worstCases(routes: readonly WorstCase[]): string[] {
  return table(routes, {
    ROUTE: ({ routeId }) => routeId,
    RUNNING: ({ runningMs }) => (runningMs === null ? 'any' : duration(runningMs)),
    DEADLINE: ({ deadlineMs }) => duration(deadlineMs),
    VERDICT: ({ fits }) => (fits ? 'fits' : 'cut at the deadline'),
    'BACK-OFF': ({ backoffMs }) => duration(backoffMs),
    'WORST CASE': ({ worstMs }) => duration(worstMs),
    'TIMEOUT x ATTEMPTS': ({ targets }) => targets.map(targetText).join(', ') || undefined,
  });
}

export async function check({ dir, json }: { dir: string; json?: boolean }): Promise<void> {
  const { errors, warnings, counts, routes } = await examine(dir);
  if (errors.length > 0) process.exitCode = EXIT.failed;
  if (json) return printJson({ ok: errors.length === 0, errors, warnings, routes });
  const noteAll = (label: string, problems: Problem[]): void =>
    problems.forEach((problem) => `${label}: ${formatProblem(problem)}`.split('\n').forEach(note));
  noteAll('warning', warnings);
  noteAll('error', errors);
  if (errors.length > 0) return note(`Found ${counted(errors.length, 'error')}.`);
  const checked = Object.entries(counts!).map(([noun, amount]) => counted(amount, noun));
  print([...(routes.length > 0 ? [...worstCases(routes), ''] : []), `No errors in ${checked.join(', ')}.`]);
}
