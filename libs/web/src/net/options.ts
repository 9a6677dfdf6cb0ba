import { createRequire } from 'node:module';

const { version } = createRequire(import.meta.url)('agent-reach/package.json') as { version: string };

export const DEFAULT_OPTIONS = {
  allowAddresses: [] as readonly string[],
  userAgent: `AgentReach/${version}`,
  robots: true,
  concurrency: 8,
  requestsPerSec: 40,
  siteRequestsPerSec: 5,
  sites: [] as readonly { domain: string; requestsPerSec: number }[],
  requestTimeoutMs: 15_000,
  refetchMs: 5000,
  backoffMs: 1000,
  pauseMs: 600_000,
  maxBytes: 10 * 2 ** 20,
  maxRedirects: 5,
};

export type NetOptions = typeof DEFAULT_OPTIONS;
