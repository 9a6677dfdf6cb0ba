import type { MigrationInterface, QueryRunner } from 'typeorm';

const KEY = 'text COLLATE "C"';
const VERSION_COLUMNS = `document_id ${KEY}, version integer, at bigint NOT NULL, content text NOT NULL, PRIMARY KEY (document_id, version)`;

// A page, its document and its review share one id, made from the source's name and the URL.
const STATEMENTS = `
  CREATE TABLE web_sources (
    name ${KEY} PRIMARY KEY, config text NOT NULL, weight float8 NOT NULL DEFAULT 1, paused_by text,
    resumed_at bigint NOT NULL DEFAULT 0, checked_at bigint, failures integer NOT NULL DEFAULT 0, error text);
  CREATE TABLE web_sites (site ${KEY} PRIMARY KEY, free_at bigint NOT NULL DEFAULT 0, rest_ms bigint NOT NULL DEFAULT 0);
  CREATE TABLE web_pages (
    id ${KEY} PRIMARY KEY, source ${KEY} NOT NULL, url text NOT NULL, site ${KEY} NOT NULL, role text NOT NULL,
    depth integer NOT NULL, rank integer NOT NULL, due_at bigint, wanted_by bigint, attempts integer NOT NULL DEFAULT 0,
    listed_at ${KEY}, validators text, correlation_id text, trace text, credit float8 NOT NULL DEFAULT 0,
    queued_at bigint, waited_ms bigint NOT NULL DEFAULT 0, error text);
  CREATE INDEX ON web_pages (site, rank DESC, wanted_by) WHERE due_at IS NOT NULL;
  CREATE INDEX ON web_pages (source, role);
  CREATE TABLE web_documents (
    id ${KEY} PRIMARY KEY, source ${KEY} NOT NULL, url text NOT NULL, version integer NOT NULL, fingerprint text NOT NULL,
    title text, published_at text, summary text NOT NULL, changed_at bigint NOT NULL, refreshed_at bigint NOT NULL,
    rating integer, rated_at bigint);
  CREATE INDEX ON web_documents (changed_at, id);
  CREATE INDEX ON web_documents (source, rated_at) WHERE rating IS NOT NULL;
  CREATE TABLE web_versions (${VERSION_COLUMNS});
  CREATE TABLE web_versions_archive (${VERSION_COLUMNS});
  CREATE TABLE web_candidates (
    id ${KEY} PRIMARY KEY, url text NOT NULL, seed ${KEY} NOT NULL, found_on text NOT NULL, found_at bigint NOT NULL,
    link text NOT NULL, referrers text NOT NULL, score float8 NOT NULL, terms text NOT NULL,
    status text NOT NULL DEFAULT 'pending', decided_by text, decided_at bigint);
  CREATE INDEX ON web_candidates (status, score, id);
  CREATE INDEX ON web_candidates (decided_at) WHERE decided_at IS NOT NULL;
  CREATE TABLE web_reviews (
    id ${KEY} PRIMARY KEY, source ${KEY}, url text NOT NULL, at bigint NOT NULL, findings text NOT NULL, snapshot text NOT NULL);
  CREATE TABLE web_tasks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, day integer NOT NULL, at bigint NOT NULL, site ${KEY} NOT NULL,
    source ${KEY}, status text NOT NULL, code text, request_ms integer, task text NOT NULL);
  CREATE INDEX ON web_tasks (day, id);
  CREATE TABLE web_tasks_archive (day integer, first_id bigint, tasks text NOT NULL, PRIMARY KEY (day, first_id));`;

export class Web1798761900000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(STATEMENTS);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('The ledger is never migrated down.'));
  }
}
