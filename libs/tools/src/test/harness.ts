import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { toolProblems } from '#config';
import { parseJson, parseVerbatim, stringifyJson } from '#json';
import { log, sleep } from '#support';
import { openToolRegistry } from '../index.js';

const cleanups = [];
log.level = 'silent';

afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export const afterTest = (cleanup) => cleanups.push(cleanup);

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'reach-tools-'));
  afterTest(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export async function until(condition) {
  for (const end = Date.now() + 30_000; !(await condition()); await sleep(20)) {
    if (Date.now() > end) throw new Error(`Never true: ${condition}`);
  }
}

export function isRunning(pid) {
  try {
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A loopback server that records each request and hands it over once its body is in. */
export async function serve(handle) {
  const hits = [];
  const server = createServer(async (request, response) => {
    const chunks = [];
    for await (const chunk of request) chunks.push(chunk);
    const { method, url, headers } = request;
    const hit = { method, url, headers, body: Buffer.concat(chunks).toString() };
    hits.push(hit);
    const answer = await handle(hit, response, request);
    if (answer !== undefined) response.end(typeof answer === 'string' ? answer : stringifyJson(answer));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  afterTest(close);
  return { url: `http://127.0.0.1:${server.address().port}`, hits, close };
}

export async function closedUrl() {
  const { url, close } = await serve(() => '');
  await close();
  return url;
}

/** A registry of valid tools. The first is named `t` unless it says otherwise, and is the one that `call` calls. */
export function open(tools, options = {}) {
  const configs = [tools].flat().map((tool) => ({ toolId: 't', ...tool }));
  expect(configs.flatMap((tool) => toolProblems(tool, configs))).toEqual([]);
  const registry = openToolRegistry({ tools: configs, dir: tmpdir(), env: {}, maxResultBytes: 1 << 20, ...options });
  afterTest(() => registry.close());

  async function call(args = {}, { toolId = configs[0].toolId, event, ...send } = {}) {
    const tool = await registry.resolve(toolId);
    const prepared = 'code' in tool ? tool : tool.prepare(parseVerbatim(stringifyJson(args)), event);
    if ('code' in prepared) return { ok: false, refused: true, error: prepared };
    const signal = new AbortController().signal;
    const result = await prepared.send({ timeoutMs: tool.timeoutMs, token: 'token-1', signal, ...send });
    return { ...result, maxUsage: prepared.maxUsage, value: result.ok ? parseJson(result.data) : undefined };
  }
  return { registry, call };
}

export const refusedFor = (field) => ({ refused: true, error: { code: 'INVALID_ARGUMENTS', field, retryable: false } });
