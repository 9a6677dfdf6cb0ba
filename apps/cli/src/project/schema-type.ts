import { isJsonObject, RawJson, stringifyJson, valueAt, type JsonObject } from '#json';
import { plain } from '../terminal/text.js';

const SCALARS = new Map([
  ['string', 'string'],
  ['boolean', 'boolean'],
  ['null', 'null'],
  // A 64-bit id reaches an executor as a bigint, and may be passed on.
  ['integer', 'number | bigint'],
  ['number', 'number | bigint'],
]);

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const indent = (text: string): string => text.replaceAll('\n', '\n  ');
const union = (types: string[]): string => [...new Set(types)].join(' | ') || 'never';

export const quoted = (value: unknown): string => plain(stringifyJson(value));

/** A property with its comment. Schemas may come from another party's server, so no text in one can become code. */
export function member(key: string, type: string, description: unknown): string {
  const text = typeof description === 'string' ? plain(description.replace(/\s+/g, ' ').trim()) : '';
  const comment = text && `/** ${text.replaceAll('*/', '*\\/').replaceAll('@', '\\@')} */\n`;
  return `${comment}${key}: ${type};`;
}

export function block(members: readonly string[]): string {
  return `{${indent(members.map((text) => `\n${text}`).join(''))}\n}`;
}

function literal(value: unknown): string {
  if (typeof value === 'bigint' || (value instanceof RawJson && /^-?[1-9]\d*$/.test(value.text))) return `${value}n`;
  return quoted(value);
}

/** Turns the JSON Schemas of tools' arguments into TypeScript. What types cannot say is left to the tool-proxy's check. */
export class SchemaTypes {
  /** One for each `$ref` met, which lets a schema refer to itself. */
  readonly aliases: string[] = [];
  private readonly names = new Map<unknown, string>();

  typeOf(schema: unknown, root = schema): string {
    if (!isJsonObject(schema)) return schema === false ? 'never' : 'unknown';
    if ('const' in schema) return literal(schema.const);
    if (Array.isArray(schema.enum)) return union(schema.enum.map(literal));
    const each = (schemas: unknown): string[] => listOf(schemas).map((inner) => this.typeOf(inner, root));
    const implied = schema.properties || schema.required ? 'object' : schema.items ? 'array' : [];
    const own = [schema.type ?? implied].flat().map((type) => this.named(type, schema, root));
    const parts = [
      ...[own, each(schema.anyOf), each(schema.oneOf)].filter((types) => types.length > 0).map(union),
      ...each(schema.allOf),
      typeof schema.$ref === 'string' ? this.referred(schema.$ref, root) : 'unknown',
    ].filter((type) => type !== 'unknown');
    const type = parts.length > 1 ? parts.map((part) => `(${part})`).join(' & ') : (parts[0] ?? 'unknown');
    return schema.nullable === true ? `${type} | null` : type;
  }

  private named(type: unknown, schema: JsonObject, root: unknown): string {
    if (type === 'object') return this.object(schema, root);
    if (type !== 'array') return SCALARS.get(type as string) ?? 'unknown';
    const [heads, rest] = Array.isArray(schema.items)
      ? [schema.items, schema.additionalItems]
      : [listOf(schema.prefixItems), schema.items];
    const tail = this.typeOf(rest, root);
    if (heads.length === 0) return `ReadonlyArray<${tail}>`;
    const slots = heads.map((head, at) => `(${this.typeOf(head, root)})${at < Number(schema.minItems) ? '' : '?'}`);
    return `readonly [${[...slots, ...(tail === 'never' ? [] : [`...Array<${tail}>`])].join(', ')}]`;
  }

  /** One that lists properties and is silent about others is closed, so that a misspelt name is an error. */
  private object(schema: JsonObject, root: unknown): string {
    const properties = new Map(Object.entries(isJsonObject(schema.properties) ? schema.properties : {}));
    const required = new Set(listOf(schema.required).map(String));
    const isOpen = schema.patternProperties || (schema.additionalProperties ?? properties.size === 0);
    const members = [...new Set([...properties.keys(), ...required])].map((name) => {
      const inner = properties.get(name);
      const key = `${/^[A-Za-z_$][\w$]*$/.test(name) ? name : quoted(name)}${required.has(name) ? '' : '?'}`;
      return member(key, this.typeOf(inner, root), valueAt(inner, ['description']));
    });
    if (members.length > 0) return block(isOpen ? [...members, '[name: string]: unknown;'] : members);
    return `{ [name: string]: ${schema.patternProperties ? 'unknown' : this.typeOf(schema.additionalProperties, root)} }`;
  }

  private referred(ref: string, root: unknown): string {
    const [start, ...steps] = ref.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const target = start === '#' ? valueAt(root, steps) : undefined;
    if (!isJsonObject(target)) return 'unknown';
    if (!this.names.has(target)) {
      const name = `${steps.at(-1)?.replace(/\W/g, '') || 'Arguments'}_${this.names.size + 1}`.replace(/^\d/, '_$&');
      this.names.set(target, name);
      this.aliases.push(`type ${name} = ${this.typeOf(target, root)};`);
    }
    return this.names.get(target)!;
  }
}
