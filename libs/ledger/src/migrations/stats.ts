import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Stats1798762050000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE stats (
        step_ms bigint, at bigint, series text COLLATE "C", value bigint NOT NULL, PRIMARY KEY (step_ms, at, series)
      ) WITH (fillfactor = 70)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE stats');
  }
}
