import { Connections } from './connections.js';
import { Feed } from './feed.js';
import { Results } from './results.js';
import { Sockets } from './sockets.js';
import { SseRoutes } from './sse.routes.js';

export { StreamTokensController } from './tokens.controller.js';

export const STREAM_PROVIDERS = [Connections, Feed, Results, Sockets, SseRoutes];
