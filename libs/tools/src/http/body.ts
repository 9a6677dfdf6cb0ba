import type { HttpToolConfig } from '#config';
import { isJsonObject, stringifyJson } from '#json';
import { compileJson, type Scope } from '#templates';
import { invalid } from '../failure.js';
import { LONE_SURROGATE } from '../values.js';

export const CONTENT_TYPES = { json: 'application/json', form: 'application/x-www-form-urlencoded' } as const;

/** A list of scalars repeats its name; anything else nests in brackets, as `items[0][price]`. */
function appendField(form: URLSearchParams, name: string, value: unknown): void {
  if (Array.isArray(value)) {
    const nests = value.some((item) => isJsonObject(item) || Array.isArray(item));
    value.forEach((item, at) => appendField(form, nests ? `${name}[${at}]` : name, item));
  } else if (isJsonObject(value)) {
    for (const [key, member] of Object.entries(value)) {
      if (/[[\]]/.test(key)) throw invalid(name, `${name} has a key with a bracket, which would name another field.`);
      appendField(form, `${name}[${key}]`, member);
    }
  } else {
    const text = String(value ?? '');
    if (LONE_SURROGATE.test(text)) throw invalid(name, `${name} has a lone surrogate, which a form cannot carry.`);
    form.append(name, text);
  }
}

export function encodeForm(fields: unknown): string {
  if (!isJsonObject(fields)) throw invalid(undefined, 'The arguments of a form must be an object.');
  const form = new URLSearchParams();
  for (const [name, value] of Object.entries(fields)) appendField(form, name, value);
  return form.toString();
}

export function compileBody({ bodyTemplate, bodyFormat }: HttpToolConfig): (scope: Scope) => string {
  const value = bodyTemplate === undefined ? (scope: Scope) => scope.payload ?? {} : compileJson(bodyTemplate).fill;
  const encode = bodyFormat === 'form' ? encodeForm : stringifyJson;
  return (scope) => encode(value(scope));
}
