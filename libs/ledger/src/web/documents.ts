import type { Sql } from '#state';
import type { DocumentFilter, Fingerprint, Page } from '#web';
import { Conditions, NOW_MS } from '../sql.js';

export interface WebDocument {
  documentId: string;
  source: string;
  url: string;
  version: number;
  title: string | null;
  publishedAt: string | null;
  /** The start of its text. */
  summary: string;
  changedAt: number;
  /** When a version that was new or similar was last seen. */
  refreshedAt: number;
  rating: number | null;
}

export type WebContent = Pick<
  Page,
  'format' | 'title' | 'author' | 'publishedAt' | 'tags' | 'prices' | 'text' | 'markdown' | 'fields' | 'foundBy'
>;

const HOT_VERSIONS = 3;
const SUMMARY_LENGTH = 500;
const COLUMNS = `id AS "documentId", source, url, version, title, published_at AS "publishedAt", summary,
  changed_at AS "changedAt", refreshed_at AS "refreshedAt", rating`;

const excerpt = (text: string): string => text.slice(0, SUMMARY_LENGTH).replace(/\0|\p{Surrogate}/gu, '');

export async function storedFingerprint(sql: Sql, id: string): Promise<Fingerprint | undefined> {
  const [row] = await sql.query<{ fingerprint: string }>(`SELECT fingerprint FROM web_documents WHERE id = $1`, [id]);
  return row && (JSON.parse(row.fingerprint) as Fingerprint);
}

export async function refreshWebDocument(sql: Sql, id: string): Promise<void> {
  await sql.query(`UPDATE web_documents SET refreshed_at = ${NOW_MS} WHERE id = $1`, [id]);
}

/** Adds a version, and moves those before the last three to the archive. */
export async function addWebVersion(
  sql: Sql,
  { id, source, url }: { id: string; source: string; url: string },
  { format, title, author, publishedAt, tags, prices, text, markdown, fields, foundBy }: WebContent,
  fingerprint: Fingerprint,
): Promise<WebDocument> {
  const [document] = await sql.query<WebDocument>(
    `INSERT INTO web_documents SELECT $1, $2, $3, 1, $4, $5, $6, $7, now, now FROM (SELECT ${NOW_MS} AS now) clock
     ON CONFLICT (id) DO UPDATE SET version = web_documents.version + 1, fingerprint = $4, title = $5, published_at = $6,
       summary = $7, changed_at = excluded.changed_at, refreshed_at = excluded.changed_at
     RETURNING ${COLUMNS}`,
    [id, source, url, JSON.stringify(fingerprint), title && excerpt(title), publishedAt, excerpt(text)],
  );
  const content = {
    format,
    title,
    author,
    publishedAt,
    tags,
    prices,
    text,
    markdown,
    fields,
    foundBy,
    sha256: fingerprint.sha256,
  };
  await sql.query(
    `WITH old AS (DELETE FROM web_versions WHERE document_id = $1 AND version <= $2::integer - ${HOT_VERSIONS} RETURNING *),
       archived AS (INSERT INTO web_versions_archive SELECT * FROM old)
     INSERT INTO web_versions VALUES ($1, $2, $3, $4)`,
    [id, document!.version, document!.changedAt, JSON.stringify(content)],
  );
  return document!;
}

export const webDocumentCursor = ({ changedAt, documentId }: WebDocument): string => `${changedAt}-${documentId}`;

/** Last changed first. */
export function listWebDocuments(sql: Sql, filter: DocumentFilter & { cursor?: string }): Promise<WebDocument[]> {
  const [, changedAt, id] = /^(\d{1,15})-(.*)/.exec(filter.cursor ?? '') ?? [];
  const where = new Conditions()
    .add(filter.source?.replaceAll('\0', ' '), (source) => `source = ${source}`)
    .add(filter.since, (since) => `changed_at >= ${since}`)
    .add(
      filter.query?.replaceAll('\0', ' '),
      (query) => `strpos(lower(concat_ws(' ', title, summary, url)), lower(${query})) > 0`,
    );
  where.add(changedAt, (at) => `(changed_at, id) < (${at}, ${where.bind(id)})`);
  const statement = `SELECT ${COLUMNS} FROM web_documents WHERE ${where} ORDER BY changed_at DESC, id DESC LIMIT ${where.bind(filter.limit)}`;
  return sql.query<WebDocument>(statement, where.parameters);
}

/** A document with the content of one version, by default its last, and a list of all of them. */
export async function findWebDocument(
  sql: Sql,
  id: string,
  version?: number,
): Promise<(WebDocument & WebContent & { versions: object[] }) | undefined> {
  const [document] = await sql.query<WebDocument>(`SELECT ${COLUMNS} FROM web_documents WHERE id = $1`, [id]);
  if (!document) return undefined;
  const all = `(SELECT *, false AS archived FROM web_versions UNION ALL SELECT *, true FROM web_versions_archive) versions WHERE document_id = $1`;
  const [found] = await sql.query<{ version: number; at: number; content: string }>(
    `SELECT version, at, content FROM ${all} AND version = $2`,
    [id, version ?? document.version],
  );
  if (!found) return undefined;
  const versions = await sql.query(`SELECT version, at, archived FROM ${all} ORDER BY version DESC LIMIT 100`, [id]);
  const content = JSON.parse(found.content) as WebContent;
  return {
    ...document,
    ...content,
    summary: excerpt(content.text),
    version: found.version,
    changedAt: found.at,
    versions,
  };
}
