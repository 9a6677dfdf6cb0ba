import type { MigrationInterface, QueryRunner } from 'typeorm';

const KEY = 'text COLLATE "C"';

export class Team1798762300000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      ALTER TABLE hosts ADD COLUMN team text;
      CREATE TABLE standings (
        capability ${KEY}, agent ${KEY}, standing text NOT NULL, PRIMARY KEY (capability, agent)
      ) WITH (fillfactor = 50);
      CREATE TABLE negotiations (
        event_id ${KEY}, run bigint, offer bigint, seq bigserial UNIQUE, capability ${KEY} NOT NULL, agent ${KEY},
        negotiation text NOT NULL, status text, run_ms bigint, rated boolean, PRIMARY KEY (event_id, run, offer)
      ) WITH (fillfactor = 80);
      CREATE INDEX ON negotiations (capability, seq);
      CREATE INDEX ON negotiations (agent, seq);
      CREATE TABLE message_counts (
        capability ${KEY}, name ${KEY}, value bigint NOT NULL, PRIMARY KEY (capability, name)
      ) WITH (fillfactor = 50)`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE standings, negotiations, message_counts; ALTER TABLE hosts DROP COLUMN team');
  }
}
