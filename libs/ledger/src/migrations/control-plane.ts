import type { MigrationInterface, QueryRunner } from 'typeorm';

const STATEMENTS = `
  CREATE TABLE route_revisions (
    revision bigint PRIMARY KEY, at bigint NOT NULL, actor text NOT NULL, origin text NOT NULL,
    changes text NOT NULL, routes text NOT NULL
  );
  CREATE TABLE route_files (digest text PRIMARY KEY, turn bigserial);
  CREATE UNLOGGED TABLE replicas (
    id text PRIMARY KEY, tiers text NOT NULL, revision bigint NOT NULL, file_digest text NOT NULL, seen_at bigint NOT NULL
  );

  CREATE TABLE api_keys (
    id text COLLATE "C" PRIMARY KEY, name text NOT NULL, hash text NOT NULL, rights text NOT NULL,
    created_at bigint NOT NULL, revoked_at bigint
  );
  CREATE UNIQUE INDEX ON api_keys (name) WHERE revoked_at IS NULL;
`;

export class ControlPlane1798761700000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(STATEMENTS);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE route_revisions, route_files, replicas, api_keys');
  }
}
