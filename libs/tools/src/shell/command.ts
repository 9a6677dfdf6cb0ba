import { resolve } from 'node:path';
import type { McpToolConfig, ShellToolConfig } from '#config';
import { compileTexts, isPlaceholder, parseTemplate, TemplateError, type Scope } from '#templates';
import type { Context } from '../adapter.js';
import { refusing } from '../values.js';

export interface Command {
  program: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

const encode = refusing(/[\0\p{Surrogate}]/u, 'has a character that a command cannot carry');

/** Before a literal `--`, a caller's value may not supply an option's dash or its name. */
function compileArgument(template: string, optionsEnded: boolean): (scope: Scope) => string[] {
  const { fill, placeholders } = compileTexts(template, { encode });
  const [first] = parseTemplate(template);
  const value = placeholders.find(({ path }) => path[0] === 'payload' || path[0] === 'event');
  const isLed = isPlaceholder(first) ? first.path[0] === 'env' : !/^-+$/.test(first ?? '');
  if (optionsEnded || !value || isLed) return fill;
  return (scope) => {
    const texts = fill(scope);
    if (texts.some((text) => text.startsWith('-'))) throw new TemplateError(value, 'would be read as an option');
    return texts;
  };
}

/** The process to start. Its environment is a search path and what the entry sets, and nothing of ours. */
export function compileCommand(config: ShellToolConfig | McpToolConfig, context: Context): (scope: Scope) => Command {
  const command = config.command ?? [];
  const end = command.indexOf('--');
  const words = command.map((word, at) => compileArgument(word, end >= 0 && at > end));
  const variables = Object.entries(config.env ?? {}).map(
    ([name, template]) => [name, compileTexts(String(template), { encode, allowEmpty: true })] as const,
  );
  const cwd = resolve(context.dir, config.cwd ?? '.');
  return (scope) => {
    const [program, ...args] = words.flatMap((fill) => fill(scope));
    const env: Command['env'] = { PATH: context.searchPath };
    for (const [name, { fill }] of variables) {
      const texts = fill(scope);
      if (texts.length > 0) env[name] = texts.join(',');
    }
    return { program: program!, args, env, cwd };
  };
}
