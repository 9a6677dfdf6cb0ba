import { isJsonObject, valueAt, type JsonObject } from '#json';
import { parseTemplate, rootsOf, TemplateError, type Placeholder, type Scope } from './parse.js';
import { compileText, solePlaceholder, type Template } from './text.js';

type Fill = (scope: Scope) => unknown;

/**
 * A JSON value with templates in its strings; keys are literal. A string that is just one placeholder keeps the
 * value's type. If that value is missing, an object omits the member. Anywhere else it must be marked optional, and
 * is then `null` in a list and undefined at the top.
 */
export function compileJson(template: unknown): Template<unknown> {
  const placeholders: Placeholder[] = [];

  function compileString(text: string, isMember: boolean): Fill {
    const parts = parseTemplate(text);
    const sole = solePlaceholder(parts);
    if (!sole) {
      const compiled = compileText(parts, { allowEmpty: true });
      placeholders.push(...compiled.placeholders);
      return compiled.fill;
    }
    placeholders.push(sole);
    return (scope) => {
      const value = valueAt(scope, sole.path);
      if (value === undefined && !isMember && !sole.optional) throw new TemplateError(sole, 'is missing');
      return value;
    };
  }

  function compileObject(object: JsonObject): Fill {
    const members = Object.entries(object).map(([key, value]) => ({ key, fill: compile(value, true) }));
    // On an ordinary object, assigning this key would set the prototype.
    const bare = Object.hasOwn(object, '__proto__');
    return (scope) => {
      const filled = (bare ? Object.create(null) : {}) as JsonObject;
      for (const { key, fill } of members) {
        const value = fill(scope);
        if (value !== undefined) filled[key] = value;
      }
      return filled;
    };
  }

  function compile(value: unknown, isMember: boolean): Fill {
    if (typeof value === 'string') return compileString(value, isMember);
    if (isJsonObject(value)) return compileObject(value);
    if (!Array.isArray(value)) return () => value;
    const items = value.map((item) => compile(item, false));
    return (scope) => items.map((fill) => fill(scope) ?? null);
  }

  const fill = compile(template, false);
  return { roots: rootsOf(placeholders), placeholders, fill };
}
