import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Readability } from '@mozilla/readability';
import { parseHTML } from 'linkedom';
import { read } from '#web';

const ROUNDS = 5;
/** No rule was written or changed with these pages in view. */
const isHeldOut = (at: number): boolean => at % 3 === 2;
const PARTS = { all: () => true, tuned: (at: number) => !isHeldOut(at), 'held out': isHeldOut };

/** Each goes from bytes to text on this thread. Agent-Reach also detects the encoding and writes Markdown. */
const EXTRACTORS: Record<string, (bytes: Buffer) => Promise<string>> = {
  'Agent-Reach': async (bytes) => {
    const input = { bytes, contentType: 'text/html', url: 'https://example.com/', clock: { nowMs: Date.now() } };
    return (await read(input)).text;
  },
  Readability: async (bytes) => {
    const { document } = parseHTML(new TextDecoder().decode(bytes)) as unknown as { document: never };
    return new Readability(document).parse()?.textContent ?? '';
  },
};

function score(folder: string, set: string, results: { input: string; text: string }[]): number {
  const truth = JSON.parse(readFileSync(join(folder, set, 'ground-truth.json'), 'utf8')) as Record<string, unknown>;
  const ids = results.map(({ input }) => input.split('.')[0]!);
  const scratch = mkdtempSync(join(tmpdir(), 'reach-extraction-'));
  try {
    const part = join(scratch, 'truth.json');
    writeFileSync(part, JSON.stringify(Object.fromEntries(ids.map((id) => [id, truth[id]]))));
    const input = results.map((result) => JSON.stringify(result)).join('\n');
    const output = execFileSync(process.execPath, [join(folder, 'score.mjs'), part], { input, encoding: 'utf8' });
    return Number((JSON.parse(output) as { f1: number }).f1.toFixed(3));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

async function measure(folder: string, set: string): Promise<void> {
  const names = readdirSync(join(folder, set, 'html')).sort();
  const pages = names.map((name) => gunzipSync(readFileSync(join(folder, set, 'html', name))));
  const runs = Object.entries(EXTRACTORS).map(([name, extract]) => {
    return { name, extract, texts: [] as string[], rates: [] as number[] };
  });
  // They take turns, and are timed by CPU time, so that other work on the machine favours neither.
  for (let round = 0; round < ROUNDS; round++) {
    for (const { extract, texts, rates } of runs) {
      const before = process.cpuUsage();
      for (const [at, page] of pages.entries()) texts[at] = await extract(page);
      const { user, system } = process.cpuUsage(before);
      rates.push((pages.length * 1e6) / (user + system));
    }
  }
  const medians = runs.map(({ rates }) => rates.sort((a, b) => a - b)[ROUNDS >> 1]!);
  const rows = runs.map(({ name, texts }, run) => {
    const results = names.map((input, at) => ({ input, text: texts[at]! }));
    const scores = Object.entries(PARTS).map(([part, has]) => [
      `F1 ${part}`,
      score(
        folder,
        set,
        results.filter((_, at) => has(at)),
      ),
    ]);
    return [name, { ...Object.fromEntries(scores), 'pages/s': Math.round(medians[run]!) }];
  });
  console.log(`\n${set}: ${pages.length} pages, ${(medians[0]! / medians[1]!).toFixed(1)} times Readability's speed`);
  console.table(Object.fromEntries(rows));
}

/** The folder holds score.mjs, and sets of pages, each as html/*.gz and ground-truth.json. */
export async function benchExtraction(folder: string): Promise<void> {
  if (!existsSync(join(folder, 'score.mjs'))) throw new Error(`${folder} has no score.mjs. See docs/web.md.`);
  console.log(`Node ${process.version}, ${process.arch}, ${cpus().length} x ${cpus()[0]?.model}`);
  for (const set of readdirSync(folder).sort()) {
    if (existsSync(join(folder, set, 'ground-truth.json'))) await measure(folder, set);
  }
}
