/** The values that placeholders read, by root: `payload`, `event`, `env` and so on. */
export type Scope = Record<string, unknown>;

export interface Placeholder {
  /** The root, then the keys under it. */
  path: string[];
  /** Written with a closing `?`: its value may be absent. */
  optional: boolean;
}

/** Literal text, or a placeholder. */
export type Part = string | Placeholder;

/** A template that is badly written. */
export class TemplateSyntaxError extends Error {
  override readonly name = 'TemplateSyntaxError';
}

/** A value that a template cannot use. */
export class TemplateError extends Error {
  override readonly name = 'TemplateError';
  /** As its sender knows it: `user.id` for `${payload.user.id}`, and with its root for any other. */
  readonly field: string;

  constructor({ path }: Placeholder, problem: string) {
    super(`${path.join('.')} ${problem}.`);
    this.field = (path[0] === 'payload' && path.length > 1 ? path.slice(1) : path).join('.');
  }
}

const ESCAPE_OR_PLACEHOLDER = /(\$\$\{|\$\{[^}]*\}?)/;
const PLACEHOLDER = /^\$\{([a-zA-Z]+(?:\.[^\s.{}[\]$?]+)*)(\??)\}$/;

/** `$${` stands for a literal `${`. */
export function parseTemplate(template: string): Part[] {
  return template
    .split(ESCAPE_OR_PLACEHOLDER)
    .filter((piece) => piece !== '')
    .map((piece) => {
      if (piece === '$${') return '${';
      if (!piece.startsWith('${')) return piece;
      const match = PLACEHOLDER.exec(piece);
      if (!match) {
        throw new TemplateSyntaxError(
          `${piece} is not a placeholder like \${payload.a.b}. Write $\${ for a literal \${.`,
        );
      }
      return { path: match[1]!.split('.'), optional: match[2] === '?' };
    });
}

export const isPlaceholder = (part: Part | undefined): part is Placeholder => typeof part === 'object';

export const rootsOf = (placeholders: readonly Placeholder[]): Set<string> =>
  new Set(placeholders.map(({ path }) => path[0]!));
