import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { RouteConfig } from '#config';
import { canonicalJson, digest, parseVerbatim, stringifyJson } from '#json';
import {
  addRevision,
  appliedFiles,
  forgetReplicas,
  latestRevision,
  liveReplicas,
  lockRevisions,
  noteFilesApplied,
  REPLICA_LIVE_MS,
  reportReplica,
  type Ledger,
} from '#ledger';
import { HOT, type Platform } from '#platform';
import { log, Loop, poll, reportFailure, untilTick, within } from '#support';
import { fileTurn } from './file-turn.js';

const COPY_TTL_MS = 7 * 86_400_000;
const COPY_EVERY_MS = 600_000;
const FORGET_AFTER_MS = 3_600_000;
const START_WAIT_MS = 30_000;
const LEAVE_WAIT_MS = 1000;

/** Keeps `platform.routes` at the ledger's latest revision, and makes a revision of this replica's changed files. */
export class RouteFollower {
  private readonly id = `${hostname()}-${process.pid}-${randomBytes(2).toString('hex')}`;
  /** Resolves with the latest revision in force or, if the ledger is away, the best routes to be had. */
  readonly started: Promise<void>;
  private readonly loop: Loop;
  private revision = 0;
  private files: { routes: RouteConfig[]; digest: string };
  /** The files that this replica last applied, or found applied. */
  private settled: string | undefined;
  private failedAt = -Infinity;
  private copiedAt = -Infinity;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
    private readonly tiers: readonly string[],
  ) {
    this.files = filesOf(platform);
    this.loop = new Loop('follow the routes', async () => {
      await this.follow();
      // A lone process cannot miss its own signals.
      return untilTick(platform.environment.servers ? 1000 : REPLICA_LIVE_MS / 2);
    });
    platform.inbox.onChange('routes', () => this.loop.wake());
    platform.onReload(() => {
      this.files = filesOf(platform);
      this.loop.wake();
    });
    this.started = this.start();
  }

  private async start(): Promise<void> {
    const { db } = this.ledger;
    await db.tried;
    const attempt = async (): Promise<boolean | undefined> => {
      try {
        // Embedded, the folder's lock proves that every earlier replica is gone.
        await forgetReplicas(db, this.id, this.platform.environment.servers ? FORGET_AFTER_MS : 0);
        await this.follow();
        return true;
      } catch (error) {
        reportFailure('read the routes', error);
        return db.available ? undefined : false;
      }
    };
    if (!(await poll(START_WAIT_MS, attempt, this.platform.closing)) && this.revision === 0) await this.standIn();
    this.loop.start();
  }

  /** Resolves once it is clear whether this replica's files are a revert, which replicas that just died can obscure. */
  async decided(): Promise<void> {
    await this.started;
    const isDecided = (): true | undefined =>
      this.settled !== undefined || !this.ledger.db.available ? true : undefined;
    await poll(REPLICA_LIVE_MS + 1500, isDecided, this.platform.closing);
  }

  async stop(): Promise<void> {
    const leaving = this.loop.stop().then(() => forgetReplicas(this.ledger.db, this.id, FORGET_AFTER_MS));
    await within(
      LEAVE_WAIT_MS,
      leaving.catch((error: unknown) => reportFailure('sign this replica off', error)),
    );
  }

  private async follow(): Promise<void> {
    const { id, tiers, files, ledger, platform } = this;
    try {
      const isSettled = files.digest === this.settled || (await this.offer(files));
      const newer = await latestRevision(ledger.db, this.revision);
      if (newer) {
        platform.routes = newer.routes;
        this.revision = newer.revision;
        log.info({ revision: newer.revision, origin: newer.origin }, 'Running a revision of the routes');
      }
      if (isSettled) this.settled = files.digest;
      if (newer || performance.now() > this.copiedAt + COPY_EVERY_MS) {
        this.copiedAt = performance.now();
        void platform.hot.set([{ key: HOT.routes, value: stringifyJson(platform.routes), ttlMs: COPY_TTL_MS }]);
      }
      await reportReplica(ledger.db, { id, tiers, revision: this.revision, fileDigest: files.digest });
    } catch (error) {
      this.failedAt = performance.now();
      throw error;
    }
  }

  /** False while the files must wait. */
  private offer({ routes, digest: mine }: typeof this.files): Promise<boolean> {
    return this.ledger.transact(async (sql, messages) => {
      await lockRevisions(sql);
      const { last, isKnown } = await appliedFiles(sql, mine);
      // Just after an outage, every replica looks silent.
      const lastIsHeld =
        performance.now() < this.failedAt + REPLICA_LIVE_MS ||
        (await liveReplicas(sql)).some(({ id, fileDigest }) => id !== this.id && fileDigest === last);
      const turn = fileTurn({ mine, before: this.settled, last, isKnown, lastIsHeld });
      if (turn !== 'apply') return turn === 'unchanged';
      await noteFilesApplied(sql, mine);
      await addRevision({ sql, messages }, await latestRevision(sql), routes, { actor: 'file', origin: 'file' });
      // In the same commit, or an old replica could find these files held by nobody.
      await reportReplica(sql, { id: this.id, tiers: this.tiers, revision: this.revision, fileDigest: mine });
      return true;
    });
  }

  private async standIn(): Promise<void> {
    const [copy] = await this.platform.hot.get([HOT.routes]);
    if (copy) this.platform.routes = parseVerbatim(copy) as RouteConfig[];
    log.warn(`Until the ledger answers, the routes come from ${copy ? 'the copy in Redis' : "the project's files"}`);
  }
}

function filesOf({ project: { routes } }: Platform): { routes: RouteConfig[]; digest: string } {
  return { routes, digest: digest(canonicalJson(routes)) };
}
