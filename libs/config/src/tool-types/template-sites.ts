import { compileJson, compileText, compileTexts, type Template } from '#templates';
import type { AuthConfig } from './auth.js';
import type { ToolPolicy } from './common.js';
import type { ToolConfig } from './shapes.js';
import { splitUrl } from './url.js';

type Path = (string | number)[];

/** One place in a tool's entry that holds a template. */
export interface TemplateSite {
  path: Path;
  /** The roots that it may read. */
  allowed: readonly string[];
  /** Throws if it is badly written. */
  compile(): Template<unknown>;
}

const ENV = ['env'];
const DATA = ['payload', 'event'];
const ALL = [...DATA, 'env', 'call'];

function compileUrl(template: string): Template<string> {
  splitUrl(template);
  return compileText(template);
}

function site<T>(
  path: Path,
  value: T | undefined,
  allowed: string[],
  compile: (value: T) => Template<unknown>,
): TemplateSite[] {
  return value === undefined || value === null ? [] : [{ path, allowed, compile: () => compile(value) }];
}

function each(name: string, values: object | undefined, allowed: string[]): TemplateSite[] {
  return Object.entries(values ?? {}).flatMap(([key, value]) =>
    site([name, Array.isArray(values) ? Number(key) : key], String(value), allowed, compileTexts),
  );
}

const authSites = (auth: AuthConfig | undefined): TemplateSite[] => [
  ...site(['auth', 'tokenUrl'], auth?.tokenUrl, ENV, compileUrl),
  ...(['username', 'clientId', 'scope', 'audience'] as const).flatMap((key) =>
    site(['auth', key], auth?.[key], ENV, compileText),
  ),
];

/** The templates that the guards fill. What they yield is stored, so they cannot read a secret. */
export const policySites = (policy: ToolPolicy): TemplateSite[] => [
  ...site(['keyTemplate'], policy.keyTemplate, DATA, compileText),
  ...site(['quota', 'name'], policy.quota?.name, DATA, compileText),
  ...site(['quota', 'key'], policy.quota?.key, DATA, compileText),
  // Not the arguments, with which an agent could raise its own quota.
  ...site(['quota', 'stockTemplate'], policy.quota?.stockTemplate, ['event'], compileText),
  ...(['once', 'name', 'key'] as const).flatMap((key) =>
    site(['givesBack', key], policy.givesBack?.[key], [...DATA, 'result'], compileText),
  ),
  ...site(['proposeOnlyIf', 'args'], policy.proposeOnlyIf?.args, DATA, compileJson),
];

/** The templates that make up what is sent. */
export function requestSites(tool: ToolConfig): TemplateSite[] {
  switch (tool.type) {
    case 'http':
      return [
        ...site(['endpoint'], tool.endpoint, ALL, compileUrl),
        ...each('headers', tool.headers, ALL),
        ...each('query', tool.query, ALL),
        ...site(['bodyTemplate'], tool.bodyTemplate, ALL, compileJson),
        ...authSites(tool.auth),
      ];
    case 'sql':
      return (tool.params ?? []).flatMap((param, at) => site(['params', at], param, ALL, compileJson));
    case 'shell':
      return [
        ...site(['command', 0], tool.command[0], ENV, compileText),
        ...each('command', tool.command, ALL).slice(1),
        ...each('env', tool.env, ALL),
        ...site(['stdin'], tool.stdin, ALL, compileJson),
      ];
    case 'grpc':
      return [
        ...site(['address'], tool.address, ENV, compileText),
        ...each('metadata', tool.metadata, ALL),
        ...site(['requestTemplate'], tool.requestTemplate, ALL, compileJson),
      ];
    case 'mcp':
      return [
        ...each('command', tool.command, ENV),
        ...each('env', tool.env, ENV),
        ...site(['endpoint'], tool.endpoint, ENV, compileUrl),
        ...each('headers', tool.headers, ENV),
        ...authSites(tool.auth),
      ];
    case 'web':
      return (tool.profiles ?? []).flatMap(({ headers }, at) =>
        each('headers', headers, ENV).map((own) => ({ ...own, path: ['profiles', at, ...own.path] })),
      );
    case 'model':
      return [
        ...site(['endpoint'], tool.endpoint, ENV, compileUrl),
        ...site(['model'], tool.model, ENV, compileText),
        ...each('headers', tool.headers, ENV),
      ];
  }
}
