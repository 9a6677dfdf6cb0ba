import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';

/** The PostgreSQL inside the pinned PGlite. */
const MAJOR = '19';
/** Emscripten's number for an I/O error. */
const EIO = 29;

const SETTINGS = [
  // PGlite's fdatasync does nothing, and its fsync only what `enableFsync` adds.
  'wal_sync_method=fsync',
  'shared_buffers=32MB',
  'min_wal_size=64MB',
  'max_wal_size=256MB',
  // Only what ends the engine is printed.
  'log_min_messages=fatal',
  'log_min_error_statement=panic',
];

interface NodeFs {
  stream_ops: { fsync?(stream: { nfd?: number; node: unknown }): number };
  realPath(node: unknown): string;
}

/** Opens the database in `dir`, making it if missing. `onFatal` hears of an error that the engine cannot survive. */
export async function openPglite(dir: string, onFatal: (line: string) => void): Promise<PGlite> {
  const dataDir = join(dir, 'pgdata');
  if (!existsSync(dataDir)) await create(dir, dataDir);
  const major = readFileSync(join(dataDir, 'PG_VERSION'), 'utf8').trim();
  if (major !== MAJOR) {
    throw new Error(
      `it was made by PostgreSQL ${major}, and this release embeds PostgreSQL ${MAJOR}. ` +
        'Run the release that made it, or move the folder away to start empty.',
    );
  }
  return PGlite.create({
    dataDir,
    startParams: [...PGlite.defaultStartParams.filter((flag) => flag !== '-F'), ...SETTINGS.flatMap((s) => ['-c', s])],
    onStderr: (line) => {
      if (/\b(FATAL|PANIC): /.test(line)) onFatal(line);
      return false;
    },
    // An extension is the one hook that runs before crash recovery, which must sync too.
    extensions: {
      fsync: {
        name: 'fsync',
        setup: async (_pglite, options) => ({
          emscriptenOpts: { ...options, preRun: [...options.preRun, enableFsync] },
        }),
      },
    },
  });
}

/** Built aside and renamed, so that a crash cannot leave half a database. */
async function create(dir: string, dataDir: string): Promise<void> {
  const draft = `${dataDir}.new`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  await (await PGlite.create({ dataDir: draft })).close();
  for (const path of readdirSync(draft, { recursive: true, encoding: 'utf8' })) syncPath(join(draft, path));
  syncPath(draft);
  renameSync(draft, dataDir);
  syncPath(dir);
}

function enableFsync({ NODEFS }: { NODEFS: NodeFs }): void {
  NODEFS.stream_ops.fsync = ({ nfd, node }) => {
    try {
      // A folder has no descriptor of its own.
      if (nfd === undefined) syncPath(NODEFS.realPath(node));
      else fsyncSync(nfd);
      return 0;
    } catch {
      return EIO;
    }
  };
}

function syncPath(path: string): void {
  // Windows can sync neither a folder nor a file opened for reading.
  if (process.platform === 'win32') return;
  const fd = openSync(path, 'r');
  try {
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}
