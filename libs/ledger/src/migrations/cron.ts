import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Cron1798761800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE cron_marks (
      trigger_id text PRIMARY KEY, version text NOT NULL, timing text NOT NULL, since bigint NOT NULL,
      through bigint NOT NULL)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE cron_marks');
  }
}
