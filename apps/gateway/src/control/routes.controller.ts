import { Controller, Headers, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { didYouMean, type RouteConfig } from '#config';
import { indexKey } from '#flows';
import { isJsonObject } from '#json';
import { Endpoint } from '../http/endpoint.js';
import { Caller, JsonBody } from '../http/input.js';
import type { Principal } from '../http/principal.js';
import { invalid, Problem } from '../http/problem.js';
import { RouteChanges, type Changed } from './route-changes.js';
import { CHANGED, ROUTE, ROUTES } from './schemas.js';
import { tagged } from './tagged.js';

function routeNamed(routes: readonly RouteConfig[], id: string): RouteConfig {
  const route = routes.find(({ routeId }) => routeId === id);
  if (route) return route;
  const ids = routes.map(({ routeId }) => routeId);
  throw new Problem(404, 'NOT_FOUND', `There is no route "${indexKey(id)}"${didYouMean(id, ids) || '.'}`);
}

@Controller()
export class RoutesController {
  constructor(private readonly changes: RouteChanges) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/config/routes',
    summary: 'The routes in force. The ETag names their revision',
    scopes: ['read', 'configure'],
    responses: [[200, 'What PUT accepts.', ROUTES]],
  })
  async getAll(@Res({ passthrough: true }) reply: FastifyReply): Promise<object> {
    return { routes: (await tagged(reply, this.changes.latest())).routes };
  }

  @Endpoint({
    method: 'PUT',
    path: '/v1/config/routes',
    summary: 'Replace all routes. If-Match guards against overwriting a change',
    scopes: ['configure'],
    body: { 'application/json': ROUTES },
    responses: CHANGED,
  })
  putAll(
    @Caller() caller: Principal,
    @Headers('if-match') ifMatch: string | undefined,
    @JsonBody() body: unknown,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Changed> {
    return tagged(reply, this.changes.apply({ caller, ifMatch, edit: () => body }));
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/config/routes/:routeId',
    summary: 'One route',
    scopes: ['read', 'configure'],
    responses: [[200, 'What PUT accepts.', ROUTE]],
  })
  async get(@Param('routeId') routeId: string, @Res({ passthrough: true }) reply: FastifyReply): Promise<object> {
    return routeNamed((await tagged(reply, this.changes.latest())).routes, routeId);
  }

  @Endpoint({
    method: 'PUT',
    path: '/v1/config/routes/:routeId',
    summary: 'Replace one route in its place, or add it at the end',
    scopes: ['configure'],
    body: { 'application/json': ROUTE },
    responses: CHANGED,
  })
  put(
    @Caller() caller: Principal,
    @Param('routeId') routeId: string,
    @Headers('if-match') ifMatch: string | undefined,
    @JsonBody() body: unknown,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Changed> {
    if (!isJsonObject(body)) throw invalid('body', 'must be a route.');
    const route = { routeId, ...body };
    if (route.routeId !== routeId) throw invalid('routeId', 'must be the one in the path.');
    const edit = (routes: readonly object[]): object => {
      const at = (routes as RouteConfig[]).findIndex((other) => other.routeId === routeId);
      return { routes: at < 0 ? [...routes, route] : routes.with(at, route) };
    };
    return tagged(reply, this.changes.apply({ caller, ifMatch, edit }));
  }

  @Endpoint({
    method: 'DELETE',
    path: '/v1/config/routes/:routeId',
    summary: 'Remove one route',
    scopes: ['configure'],
    responses: CHANGED,
  })
  remove(
    @Caller() caller: Principal,
    @Param('routeId') routeId: string,
    @Headers('if-match') ifMatch: string | undefined,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Changed> {
    const edit = (routes: readonly RouteConfig[]): object => ({
      routes: routes.toSpliced(routes.indexOf(routeNamed(routes, routeId)), 1),
    });
    return tagged(reply, this.changes.apply({ caller, ifMatch, edit }));
  }
}
