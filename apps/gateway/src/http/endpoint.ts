import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  Injectable,
  RequestMapping,
  RequestMethod,
  SetMetadata,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import type { Shape } from '#config';
import { bodyOf, queryOf, requestOf } from './input.js';
import { requireScope, requireWithinSources, type Limit, type Principal, type Scope } from './principal.js';

/** All that is said of an endpoint: routing, permission, validation and the OpenAPI document come from this. */
export interface Operation {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  summary: string;
  /** Any one of them will do. Empty for an endpoint outside /v1 and /mcp, which needs no key. */
  scopes: Scope[];
  /** A token will do as well: one that this function admits, or with `true` one for the confirmation in the path. */
  token?: true | ((principal: Principal) => boolean);
  /** The limit that it keeps to. A key with `sources` may `read` or `operate` only where it has that limit. */
  narrowedBy?: Limit;
  query?: Shape;
  /** A shape, or for a route that validates by itself, a JSON Schema by media type. */
  body?: Shape | Record<string, object>;
  /** The first is the usual one. */
  responses: [status: number, description: string, schema?: object][];
}

export const OPERATIONS: Operation[] = [];
const OPERATION = Symbol('operation');

export const needsKey = (path: string): boolean => path.startsWith('/v1') || path.startsWith('/mcp');

export function documented(operation: Operation): Operation {
  OPERATIONS.push(operation);
  return operation;
}

export function Endpoint(operation: Operation): MethodDecorator {
  const { method, path, responses } = documented(operation);
  return applyDecorators(
    RequestMapping({ method: RequestMethod[method], path }),
    HttpCode(responses[0]![0]),
    SetMetadata(OPERATION, operation),
  );
}

const operationOf = (context: ExecutionContext): Operation =>
  Reflect.getMetadata(OPERATION, context.getHandler()) as Operation;

/** The body or the query, whichever the endpoint declares, checked against its shape. */
export const Input = createParamDecorator((_data: unknown, context) => {
  const { body, query } = operationOf(context);
  return body ? bodyOf(body as Shape, requestOf(context)) : queryOf(query!, requestOf(context));
});

@Injectable()
export class ScopeGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { path, scopes, token, narrowedBy } = operationOf(context);
    if (!needsKey(path)) return true;
    const { principal, params } = requestOf(context);
    const admitted = token === true ? principal.confirmationId === (params as { id: string }).id : token?.(principal);
    if (admitted) return true;
    requireScope(principal, ...scopes);
    requireWithinSources(principal, scopes, narrowedBy);
    return true;
  }
}
