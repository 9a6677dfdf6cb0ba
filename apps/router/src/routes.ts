import { Injectable } from '@nestjs/common';
import type { RouteConfig } from '#config';
import type { Accepted } from '#flows';
import { parseVerbatim, type JsonText } from '#json';
import { RouteIndex } from '#match';
import { Platform } from '#platform';

@Injectable()
export class Routes {
  private indexed: readonly RouteConfig[] = [];
  private index = new RouteIndex(this.indexed);

  constructor(private readonly platform: Platform) {}

  get all(): readonly RouteConfig[] {
    return this.platform.routes;
  }

  match({ event }: Accepted, payload: JsonText): RouteConfig[] {
    if (this.indexed !== this.all) this.index = new RouteIndex((this.indexed = this.all));
    return this.index.match(event, () => parseVerbatim(payload));
  }
}
