import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { SetupError } from '#support';
import { userFolder, withLock } from './folders.js';

export const run = promisify(execFile);

const PACKAGES = {
  java: { apt: 'default-jre-headless', brew: 'openjdk' },
  mvn: { apt: 'maven', brew: 'maven' },
  'redis-server': { apt: 'redis-server', brew: 'redis' },
  postgres: { apt: 'postgresql', brew: 'postgresql' },
  // Debian's mariadb-server without its system service.
  mariadbd: { apt: 'mariadb-server-core mariadb-client-core', brew: 'mariadb' },
  kcat: { apt: 'kcat', brew: 'kcat' },
  chromium: { apt: 'chromium', brew: 'chromium' },
  tesseract: { apt: 'tesseract-ocr tesseract-ocr-chi-sim', brew: 'tesseract tesseract-lang' },
  buildah: { apt: 'buildah', brew: 'buildah' },
  ps: { apt: 'procps', brew: 'procps' },
};
export type Program = keyof typeof PACKAGES;

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const POM = fileURLToPath(import.meta.url.replace(/(dist\/)?(tools\/infra\/)src\/[^/]+$/, '$2pom.xml'));

export function find(program: string): string | undefined {
  // Debian keeps PostgreSQL's server programs off the PATH, and /usr/sbin off an ordinary user's.
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort().reverse() : [];
  return [
    ...(process.env.PATH ?? '').split(delimiter),
    '/usr/sbin',
    ...versions.map((v) => join(DEBIAN_POSTGRES, v, 'bin')),
  ]
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

/** Installs what is missing where that is ours to do, and otherwise names the command. */
export async function ensurePrograms(programs: Program[]): Promise<void> {
  const missing = programs.filter((program) => !find(program));
  if (missing.length === 0) return;
  const apt = missing.flatMap((program) => PACKAGES[program].apt.split(' '));
  if (process.getuid?.() !== 0 || !find('apt-get')) {
    const command =
      process.platform === 'darwin'
        ? `brew install ${missing.map((program) => PACKAGES[program].brew).join(' ')}`
        : `sudo apt-get update && sudo apt-get install -y ${apt.join(' ')}`;
    throw new SetupError(`Missing ${missing.join(', ')}. Run: ${command}`);
  }
  await withLock(join(userFolder(), 'install'), async () => {
    console.error(`Installing ${apt.join(', ')}`);
    const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }, maxBuffer: Infinity };
    await run('apt-get', ['update'], options);
    await run('apt-get', ['install', '-y', '--no-install-recommends', ...apt], options);
  });
}

/** The folder of Apache's own jars, fetched once for each version of the POM. */
export async function kafkaJars(): Promise<string> {
  const jars = join(userFolder(), `jars-${createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 12)}`);
  if (existsSync(jars)) return jars;
  await ensurePrograms(['mvn']);
  await withLock(jars, async () => {
    if (existsSync(jars)) return;
    console.error('Fetching Kafka with Maven');
    const partial = mkdtempSync(`${jars}-`);
    try {
      await run('mvn', ['-B', '-q', '-f', POM, 'dependency:copy-dependencies', `-DoutputDirectory=${partial}`]);
      renameSync(partial, jars);
    } catch (error) {
      rmSync(partial, { recursive: true, force: true });
      throw new SetupError(`Maven could not fetch Kafka: ${(error as { stdout?: string }).stdout || String(error)}`);
    }
  });
  return jars;
}
