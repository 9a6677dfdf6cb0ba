import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { DEFAULT_SETTINGS, fieldsOf, formatPath, shapeFindings, type Shape } from '#config';
import { InvalidEventError, readJson } from '#events';
import { invalid } from './problem.js';

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function textOf(body: unknown): string {
  try {
    return utf8.decode(body as Buffer | undefined);
  } catch {
    throw new InvalidEventError('INVALID_JSON', 'The body is not UTF-8.');
  }
}

function checked(shape: Shape, value: unknown, whole: string): unknown {
  const [finding] = shapeFindings(shape, value);
  if (finding) throw invalid(formatPath(finding.path) || whole, finding.message);
  return value;
}

/** A parameter left empty, as in `?status=`, is not given. */
export function queryOf<T extends object>(shape: new () => T, request: FastifyRequest): T {
  const given = Object.entries(request.query as Record<string, unknown>).filter(
    ([name, value]) => value !== '' && name !== 'access_token',
  );
  const typed = given.map(([name, value]) => {
    const isNumber = fieldsOf(shape).get(name)?.keywords.type === 'integer' && /^-?\d+$/.test(String(value));
    return [name, isNumber ? Number(value) : value];
  });
  return checked(shape, Object.fromEntries(typed), 'query') as T;
}

export function bodyOf<T extends object>(shape: new () => T, request: FastifyRequest): T {
  return checked(shape, readJson(textOf(request.body).trim() || '{}', DEFAULT_SETTINGS.limits), 'body') as T;
}

export const requestOf = (context: ExecutionContext): FastifyRequest =>
  context.switchToHttp().getRequest<FastifyRequest>();

export const Caller = createParamDecorator((_data: unknown, context) => requestOf(context).principal);

/** The body as JSON with every digit kept, for an endpoint that validates by itself. */
export const JsonBody = createParamDecorator((_data: unknown, context) =>
  readJson(textOf(requestOf(context).body), DEFAULT_SETTINGS.limits),
);
