import { Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import type { Ledger } from '#ledger';
import { listenFailure, NEST_OPTIONS, providing, type Health, type Platform, type Tier } from '#platform';
import { within } from '#support';
import { CausesController } from './console/causes.controller.js';
import { ConsoleRoutes } from './console/console.routes.js';
import { DryRunController } from './control/dry-run.controller.js';
import { KeysController } from './control/keys.controller.js';
import { RevisionsController } from './control/revisions.controller.js';
import { RouteChanges } from './control/route-changes.js';
import { RoutesController } from './control/routes.controller.js';
import { StoredKeys } from './control/stored-keys.js';
import { EventsController } from './events/events.controller.js';
import { IngestRoutes } from './events/ingest.routes.js';
import { Intake } from './events/intake.js';
import { Records } from './events/records.js';
import { Waiters } from './events/waiters.js';
import { AdminKey, ApiKeys } from './http/api-keys.js';
import { ScopeGuard } from './http/endpoint.js';
import { ProblemFilter } from './http/problem.js';
import { serverOptions, setUpServer } from './http/server.js';
import { McpController } from './mcp/mcp.controller.js';
import { McpTools } from './mcp/mcp-tools.js';
import { OutsideCalls } from './mcp/outside-calls.js';
import { AgentsController } from './operate/agents.controller.js';
import { Catalogue } from './operate/catalogue.js';
import { ConfirmationsController } from './operate/confirmations.controller.js';
import { DeadLettersController } from './operate/dead-letters.controller.js';
import { DeadLetters } from './operate/dead-letters.js';
import { PausesController } from './operate/pauses.controller.js';
import { StatsController } from './operate/stats.controller.js';
import { ToolsController } from './operate/tools.controller.js';
import { REMOTE_PROVIDERS } from './remote/index.js';
import { StatusController } from './status.controller.js';
import { TEAM_CONTROLLERS } from './team/index.js';
import { HookRoutes } from './triggers/hooks.routes.js';
import { TriggersController } from './triggers/triggers.controller.js';
import { Triggers } from './triggers/triggers.js';
import { COMMONS_CONTROLLERS } from './commons/index.js';
import { WEB_CONTROLLERS } from './web/index.js';
import { Variables } from './triggers/variables.js';
import { STREAM_PROVIDERS, StreamTokensController } from './stream/index.js';

@Module({
  controllers: [
    AgentsController,
    CausesController,
    ConfirmationsController,
    DeadLettersController,
    DryRunController,
    EventsController,
    KeysController,
    McpController,
    PausesController,
    RevisionsController,
    RoutesController,
    StatsController,
    StatusController,
    StreamTokensController,
    ToolsController,
    TriggersController,
    ...TEAM_CONTROLLERS,
    ...WEB_CONTROLLERS,
    ...COMMONS_CONTROLLERS,
  ],
  providers: [
    ApiKeys,
    Catalogue,
    ConsoleRoutes,
    DeadLetters,
    HookRoutes,
    IngestRoutes,
    Intake,
    McpTools,
    OutsideCalls,
    Records,
    RouteChanges,
    StoredKeys,
    Triggers,
    Waiters,
    ...REMOTE_PROVIDERS,
    ...STREAM_PROVIDERS,
    { provide: APP_FILTER, useClass: ProblemFilter },
    { provide: APP_GUARD, useClass: ScopeGuard },
  ],
})
class GatewayModule {}

const STOP_WAIT_MS = 10_000;

export async function startGateway(
  platform: Platform,
  ledger: Ledger,
  health: Health,
  adminKey: string,
  env: NodeJS.ProcessEnv,
): Promise<Tier & { port: number }> {
  const adapter = new FastifyAdapter(serverOptions());
  const variables = new Variables(env, platform.project.dir);
  const module = providing(GatewayModule, [platform, ledger, health, new AdminKey(adminKey), variables]);
  const app = await NestFactory.create<NestFastifyApplication>(module, adapter, { ...NEST_OPTIONS, bodyParser: false });
  setUpServer(adapter.getInstance(), app.get(ApiKeys), platform.bus);
  const { host, port } = platform.environment;
  const server = await app
    .listen(port, host)
    .catch((error: unknown) => Promise.reject(listenFailure(error, host, port)));
  return {
    port: (server.address() as { port: number }).port,
    get ready() {
      return ledger.hasKeys && app.get(StoredKeys).tried;
    },
    alive: true,
    async stop() {
      app.get(Waiters).dismissAll();
      // A connection that was busy when the server closed would otherwise be kept alive for over a minute.
      const closer = setInterval(() => server.closeIdleConnections(), 50);
      await within(STOP_WAIT_MS, app.close());
      clearInterval(closer);
      server.closeAllConnections();
    },
  };
}
