import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import protobuf, { type Field, type Type } from 'protobufjs';
import type { GrpcToolConfig } from '#config';
import { parseJson, stringifyJson, type JsonObject } from '#json';
import { SetupError } from '#support';
import { invalid } from '../failure.js';
import { compileCheck } from '../schema.js';
import { LONE_SURROGATE } from '../values.js';

export interface Method {
  path: string;
  /** Of the request message. */
  schema: JsonObject;
  encode(request: unknown): Buffer;
  decode(bytes: Buffer): unknown;
}

const BASE64 = '^[A-Za-z0-9+/]*={0,2}$';

function scalarSchema(type: string): JsonObject {
  if (type === 'bool') return { type: 'boolean' };
  if (type === 'string') return { type: 'string' };
  if (type === 'bytes') return { type: 'string', pattern: BASE64 };
  if (type === 'float' || type === 'double') return { type: 'number' };
  const signed = !/^(u|fixed)/.test(type);
  if (type.endsWith('64')) return { type: ['integer', 'string'], pattern: '^-?\\d{1,20}$' };
  return { type: 'integer', minimum: signed ? -(2 ** 31) : 0, maximum: 2 ** (signed ? 31 : 32) - 1 };
}

/** Protobuf would drop a misspelt field and turn a wrong value into zero, so a request is checked against this. */
function schemaOf(root: Type): JsonObject {
  const $defs: JsonObject = {};
  const valueSchema = ({ resolvedType, type }: Field): JsonObject => {
    if (!resolvedType) return scalarSchema(type);
    if (resolvedType instanceof protobuf.Enum) return { enum: Object.keys(resolvedType.values) };
    const name = resolvedType.fullName.slice(1);
    if (!(name in $defs)) Object.assign(($defs[name] = {}), messageSchema(resolvedType));
    return { $ref: `#/$defs/${name}` };
  };
  const fieldSchema = (field: Field): JsonObject => {
    if (field.map) return { type: 'object', additionalProperties: valueSchema(field) };
    return field.repeated ? { type: 'array', items: valueSchema(field) } : valueSchema(field);
  };
  const messageSchema = ({ fieldsArray }: Type): JsonObject => ({
    type: 'object',
    properties: Object.fromEntries(fieldsArray.map((field) => [field.name, fieldSchema(field)])),
    required: fieldsArray.filter((field) => field.required).map((field) => field.name),
    additionalProperties: false,
  });
  return { ...messageSchema(root), $defs };
}

/** What the schema cannot say: a 64-bit value must fit, and reaches the encoder as digits. */
function exactValue(field: Field, value: unknown, path: string): unknown {
  if (field.resolvedType instanceof protobuf.Type) return exactMessage(field.resolvedType, value, `${path}.`);
  if (typeof value === 'string' && LONE_SURROGATE.test(value)) throw invalid(path, `${path} has a lone surrogate.`);
  if (field.resolvedType || !field.type.endsWith('64')) return typeof value === 'bigint' ? Number(value) : value;
  const whole = BigInt(value as string);
  const fitted = /^(u|fixed)/.test(field.type) ? BigInt.asUintN(64, whole) : BigInt.asIntN(64, whole);
  if (fitted !== whole) throw invalid(path, `${path} is out of range for ${field.type}.`);
  return String(whole);
}

function exactMessage(type: Type, message: unknown, prefix = ''): JsonObject {
  const members = Object.entries(message as JsonObject).map(([name, value]) => {
    const field = type.fields[name]!;
    const rival = field.partOf?.oneof.find((other) => other !== name && Object.hasOwn(message as object, other));
    if (rival) throw invalid(prefix + name, `${prefix}${name} and ${rival} cannot both be set.`);
    if (!field.map && !field.repeated) return [name, exactValue(field, value, prefix + name)];
    const items = Object.entries(value as object).map(([key, item]) => [
      key,
      exactValue(field, item, `${prefix}${name}.${key}`),
    ]);
    return [name, field.map ? Object.fromEntries(items) : items.map(([, item]) => item)];
  });
  return Object.fromEntries(members) as JsonObject;
}

export function loadMethod(config: GrpcToolConfig, dir: string): Method {
  const file = resolve(dir, config.proto);
  const folders = (config.includeDirs ?? []).map((folder) => resolve(dir, folder));
  const root = new protobuf.Root();
  root.resolvePath = (origin, target) =>
    [...folders, dirname(origin), dirname(file)].map((folder) => resolve(folder, target)).find(existsSync) ?? target;
  root.loadSync(file, { keepCase: true }).resolveAll();
  const service = root.lookupService(config.service);
  const method = Object.hasOwn(service.methods, config.method) ? service.methods[config.method] : undefined;
  if (!method) throw new SetupError(`${config.service} has no method ${config.method}.`);
  if (method.requestStream || method.responseStream) throw new SetupError(`${config.method} is not a unary method.`);

  const [input, output] = [method.resolvedRequestType!, method.resolvedResponseType!];
  const schema = schemaOf(input);
  const check = compileCheck(schema);
  return {
    path: `/${service.fullName.slice(1)}/${method.name}`,
    schema,
    encode(request) {
      check(request);
      const message = input.fromObject(exactMessage(input, parseJson(stringifyJson(request))));
      return Buffer.from(input.encode(message).finish());
    },
    decode: (bytes) =>
      output.toObject(output.decode(bytes), {
        longs: String,
        enums: String,
        bytes: String,
        defaults: true,
        json: true,
      }),
  };
}
