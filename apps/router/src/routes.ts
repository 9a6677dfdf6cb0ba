import { Injectable } from '@nestjs/common';
import type { RouteConfig } from '#config';
import type { Accepted } from '#flows';
import { parseVerbatim, type JsonText } from '#json';
import { RouteIndex } from '#match';
import { Platform } from '#platform';

@Injectable()
export class Routes {
  readonly all: readonly RouteConfig[];
  private readonly index: RouteIndex<RouteConfig>;

  constructor({ project }: Platform) {
    this.all = project.routes;
    this.index = new RouteIndex(project.routes);
  }

  match({ event }: Accepted, payload: JsonText): RouteConfig[] {
    return this.index.match(event, () => parseVerbatim(payload));
  }
}
