import { toolTimeoutMs, type ToolConfig } from '#config';
import type { Context } from '../adapter.js';
import { runLimited } from '../call.js';
import { exchange } from './exchange.js';
import { refusal } from './response.js';
import { compileBase } from './url.js';

const MAX_PROBE_MS = 5000;
const MAX_BODY_BYTES = 4096;

/** A function that throws unless the tool's `healthCheckPath` answers below 400. It sends no credentials. */
export function compileProbe(config: ToolConfig, { secrets, connections }: Context): (() => Promise<void>) | undefined {
  const path = config.healthCheckPath;
  if (!path || !('endpoint' in config) || !config.endpoint) return undefined;
  const base = compileBase(config.endpoint, secrets);
  return () =>
    runLimited({ timeoutMs: Math.min(MAX_PROBE_MS, toolTimeoutMs(config)) }, async (call) => {
      const request = { origin: base().origin, path, method: 'GET', headers: {} };
      try {
        const response = await exchange(connections, request, call, MAX_BODY_BYTES);
        if (response.status >= 400) throw refusal(response, 'The health check');
      } catch (error) {
        if (!call.succeeded) throw error;
      }
    });
}
