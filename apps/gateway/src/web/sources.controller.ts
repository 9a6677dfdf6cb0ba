import { Controller, Param } from '@nestjs/common';
import { IsOptional, IsString, Matches } from 'class-validator';
import type { SourceConfig } from '#config';
import { audit, collectWebSource, Ledger, listWebSources, pauseWebSource, type WebSourceState } from '#ledger';
import { Platform } from '#platform';
import type { Sql } from '#state';
import { Endpoint, Input, type Operation } from '../http/endpoint.js';
import { Caller } from '../http/input.js';
import { wholePage, type Page } from '../http/page.js';
import type { Principal } from '../http/principal.js';
import { listOf } from '../http/schemas.js';
import { found } from './ids.js';
import { SOURCE } from './schemas.js';

class CollectBody {
  /** Given to the events and tasks that follow. */
  @IsOptional() @IsString() @Matches(/^[ -~]{1,256}$/) correlationId?: string;
}

const action = (verb: string, summary: string): Operation => ({
  method: 'POST',
  path: `/v1/web/sources/:name/${verb}`,
  summary,
  scopes: ['operate'],
  responses: [[200, 'The source.', SOURCE]],
});

const UNSEEN = { weight: 1, pausedBy: null, checkedAt: null, failures: 0, error: null, duePages: 0 };

function view(source: SourceConfig, state: Omit<WebSourceState, 'name'> = UNSEEN): object {
  const health = state.checkedAt === null ? 'unchecked' : state.error !== null ? 'failing' : 'healthy';
  return { ...source, health, ...state };
}

@Controller()
export class WebSourcesController {
  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/web/sources',
    summary: 'List web sources, with their health and weight',
    scopes: ['read'],
    responses: [[200, 'All of them.', listOf(SOURCE)]],
  })
  async list(): Promise<Page<object>> {
    const states = new Map((await listWebSources(this.ledger.db)).map((state) => [state.name, state]));
    return wholePage(this.platform.project.sources.map((source) => view(source, states.get(source.name))));
  }

  @Endpoint({ ...action('collect', 'Visit the source now'), body: CollectBody })
  collect(@Caller() caller: Principal, @Param('name') name: string, @Input() body: CollectBody): Promise<object> {
    return this.change(caller, 'collect', name, (sql) => collectWebSource(sql, name, body));
  }

  @Endpoint(action('pause', "Stop visiting the source's pages"))
  pause(@Caller() caller: Principal, @Param('name') name: string): Promise<object> {
    return this.change(caller, 'pause', name, (sql) => pauseWebSource(sql, name, caller.name));
  }

  @Endpoint(action('resume', 'Visit a paused source again, and forget its ratings so far'))
  resume(@Caller() caller: Principal, @Param('name') name: string): Promise<object> {
    return this.change(caller, 'resume', name, (sql) => pauseWebSource(sql, name, undefined));
  }

  private async change(
    caller: Principal,
    verb: string,
    name: string,
    work: (sql: Sql) => Promise<void>,
  ): Promise<object> {
    const source = await found('source', name, async () =>
      this.platform.project.sources.find((own) => own.name === name),
    );
    return this.ledger.db.transaction(async (sql) => {
      await work(sql);
      await audit(sql, { actor: caller.name, action: `source.${verb}`, target: name });
      return view(source, (await listWebSources(sql, name))[0]);
    });
  }
}
