import { RemoteAgents } from './remote-agents.js';
import { RemoteRoutes } from './remote.routes.js';

export const REMOTE_PROVIDERS = [RemoteAgents, RemoteRoutes];
