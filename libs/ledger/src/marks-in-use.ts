import type { Sql } from '#state';

/** Those of the prefixes under which some flow is marked. Each ends in a space, and `!` is the next character. */
export async function prefixesInUse(sql: Sql, prefixes: readonly string[]): Promise<Set<string>> {
  const rows = await sql.query<{ prefix: string }>(
    `SELECT prefix FROM unnest($1::text[]) prefix
     WHERE (SELECT min(mark) FROM marks WHERE mark >= prefix AND mark < rtrim(prefix) || '!') IS NOT NULL`,
    [prefixes],
    'keep-plan',
  );
  return new Set(rows.map(({ prefix }) => prefix));
}
