import { Controller } from '@nestjs/common';
import { IsOptional, IsString, Matches } from 'class-validator';
import { Whole } from '#config';
import { archivedWebTasks, DAY_MS, dayNumber, Ledger, listWebTasks, webDomainReport, webWeeklySummary } from '#ledger';
import { Endpoint, Input } from '../http/endpoint.js';
import { DEFAULT_PAGE, Paged, pageOf, wholePage, type Page } from '../http/page.js';
import { invalid } from '../http/problem.js';
import { listOf } from '../http/schemas.js';
import { NAME } from './ids.js';
import { DOMAIN, SUMMARY, TASK } from './schemas.js';

const DAY = /^\d{4}-\d\d-\d\d$/;
const LAST_TIME_MS = 8.64e15;

class TaskFilter {
  /** In UTC. */
  @IsOptional() @IsString() @Matches(DAY) day?: string;
  @IsOptional() @IsString() @Matches(/^[!-~]{1,300}$/) domain?: string;
  @IsOptional() @IsString() @Matches(NAME) source?: string;
  @IsOptional() @IsString() @Matches(/^(ok|changed|unchanged|manual_feedback|refused|failed)$/) status?: string;
}
class TaskQuery extends Paged(TaskFilter) {}

class ArchiveFilter {
  @IsString() @Matches(DAY) day!: string;
}
class ArchiveQuery extends Paged(ArchiveFilter) {}

class SummaryQuery {
  @IsOptional() @Whole(0, LAST_TIME_MS) until?: number;
}

class DomainQuery extends SummaryQuery {
  /** Default a day before `until`. */
  @IsOptional() @Whole(0, LAST_TIME_MS) since?: number;
  @IsOptional() @Whole(1, 1000) limit?: number;
}

function dayOf(text: string): number {
  if (Number.isNaN(Date.parse(text))) throw invalid('day', 'is not a date');
  return dayNumber(Date.parse(text));
}

function idOf(cursor: string | undefined): number | undefined {
  if (cursor !== undefined && !/^\d{1,15}$/.test(cursor)) throw invalid('cursor', 'is not from this list');
  return cursor === undefined ? undefined : Number(cursor);
}

@Controller()
export class WebReportsController {
  constructor(private readonly ledger: Ledger) {}

  @Endpoint({
    method: 'GET',
    path: '/v1/web/tasks',
    summary: 'The log of fetches in the last 30 days, newest first',
    scopes: ['read'],
    query: TaskQuery,
    responses: [[200, 'A page.', listOf(TASK)]],
  })
  async tasks(
    @Input() { day, domain, source, status, cursor, limit = DEFAULT_PAGE }: TaskQuery,
  ): Promise<Page<object>> {
    const filter = { day: day ? dayOf(day) : undefined, site: domain, source, status, beforeId: idOf(cursor) };
    const tasks = await listWebTasks(this.ledger.db, { ...filter, limit: limit + 1 });
    return pageOf(
      tasks,
      limit,
      ({ id }) => String(id),
      (task) => task,
    );
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/web/tasks/archive',
    summary: 'The log of an earlier day, oldest first',
    scopes: ['read'],
    query: ArchiveQuery,
    responses: [[200, 'A page of up to 1,000, whatever the limit.', listOf(TASK)]],
  })
  async archive(@Input() { day, cursor }: ArchiveQuery): Promise<Page<object>> {
    const { tasks, nextId } = await archivedWebTasks(this.ledger.db, dayOf(day), idOf(cursor));
    return { items: tasks, nextCursor: nextId?.toString() ?? null };
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/web/reports/domains',
    summary: 'Failures and median times by domain, worst first',
    scopes: ['read'],
    query: DomainQuery,
    responses: [[200, 'The worst.', listOf(DOMAIN)]],
  })
  async domains(
    @Input() { until = Date.now(), since = until - DAY_MS, limit = DEFAULT_PAGE }: DomainQuery,
  ): Promise<Page<object>> {
    return wholePage(await webDomainReport(this.ledger.db, { since, until }, limit));
  }

  @Endpoint({
    method: 'GET',
    path: '/v1/web/reports/weekly',
    summary: 'A summary of seven days',
    scopes: ['read'],
    query: SummaryQuery,
    responses: [[200, 'The summary.', SUMMARY]],
  })
  weekly(@Input() { until = Date.now() }: SummaryQuery): Promise<object> {
    return webWeeklySummary(this.ledger.db, until);
  }
}
