import { Injectable } from '@nestjs/common';
import {
  archiveWebTasks,
  collectWebSource,
  findWebDocument,
  Ledger,
  listWebDocuments,
  listWebSources,
  logWebTasks,
  openWebReview,
  rateWebDocument,
} from '#ledger';
import { Platform } from '#platform';
import type { HotState } from '#state';
import { Batcher } from '#support';
import type { Asker, DocumentFilter, Result, Task, WebHost } from '#web';

const ARCHIVE_EVERY_MS = 3_600_000;

/** What web tools use of the platform. It does nothing until one of them is called. */
@Injectable()
export class WebServices implements WebHost {
  private readonly tasks = new Batcher<Task>((tasks) => logWebTasks(this.ledger.db, tasks), { gapMs: 200 });
  private archivedAt = -Infinity;

  constructor(
    private readonly platform: Platform,
    private readonly ledger: Ledger,
  ) {}

  get hot(): HotState {
    return this.platform.hot;
  }

  log(task: Task): void {
    this.platform.inBackground('log a web task', this.tasks.add(task));
    this.archive();
  }

  /** Runs as tasks are logged, so a project that fetches nothing has no timer for it. */
  archive(): void {
    if (performance.now() - this.archivedAt < ARCHIVE_EVERY_MS) return;
    this.archivedAt = performance.now();
    this.platform.inBackground('archive web tasks', archiveWebTasks(this.ledger.db));
  }

  async review(url: string, result: Result): Promise<string> {
    return (await openWebReview(this.ledger.db, undefined, url, result)).id;
  }

  documents(filter: DocumentFilter): Promise<object[]> {
    return listWebDocuments(this.ledger.db, filter);
  }

  document(documentId: string): ReturnType<WebHost['document']> {
    return findWebDocument(this.ledger.db, documentId);
  }

  async collect(source: string, asker: Asker): Promise<object | undefined> {
    if (!this.platform.project.sources.some(({ name }) => name === source)) return undefined;
    await collectWebSource(this.ledger.db, source, asker);
    const [state] = await listWebSources(this.ledger.db, source);
    return { source, paused: Boolean(state?.pausedBy), checkedAt: state?.checkedAt ?? null };
  }

  rate(documentId: string, rating: number): Promise<object | undefined> {
    return this.ledger.db.transaction((sql) => rateWebDocument(sql, documentId, rating));
  }
}
