// The no-op agent as a program of its own, which gets its tasks over HTTP.
import { ReachClient } from '#sdk';
import { agents } from './agents.js';

const client = new ReachClient({ url: process.env.REACH_URL, apiKey: process.env.REACH_API_KEY });
await client.registerExecutor(agents(['agent'], {})[0]!).start();
console.log('ready');
