import { SetupError } from '#support';

export type Path = readonly (string | number)[];

export interface Place {
  /** Relative to the project's folder. */
  file: string;
  line: number;
  column: number;
  /** Such as `routes[0].targets[1].agent`; empty for the file as a whole. */
  path: string;
}

export interface Problem {
  place?: Place;
  message: string;
}

/** A problem in a value, wherever that value came from. */
export interface Finding {
  path: Path;
  message: string;
}

const MAX_PRINTED = 100;

export const under = (parent: Path, findings: readonly Finding[]): Finding[] =>
  findings.map(({ path, message }) => ({ path: [...parent, ...path], message }));

export function formatPath(path: Path): string {
  const step = (key: string | number): string =>
    typeof key === 'string' && /^[\p{L}\p{N}_$-]+$/u.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return path.map(step).join('').replace(/^\./, '');
}

export function formatProblem({ place, message }: Problem): string {
  if (!place) return message;
  return `${place.file}:${place.line}:${place.column}${place.path && ` ${place.path}`}: ${message}`;
}

export class ConfigError extends SetupError {
  override readonly name = 'ConfigError';

  constructor(readonly problems: Problem[]) {
    const more = problems.length > MAX_PRINTED ? [`… and ${problems.length - MAX_PRINTED} more`] : [];
    super([...problems.slice(0, MAX_PRINTED).map(formatProblem), ...more].join('\n'));
  }
}
