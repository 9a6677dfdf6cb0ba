import type { MigrationInterface, QueryRunner } from 'typeorm';

const KEY = 'text COLLATE "C"';

// Every index of `memory` ends in (kind, id). A query merges one short scan for each kind, so it reads about a page of
// rows whichever filters it combines, and however seldom they occur together.
const STATEMENTS = `
  CREATE SEQUENCE memory_order;
  CREATE TABLE memory (
    key ${KEY} PRIMARY KEY, id ${KEY} NOT NULL, kind ${KEY} NOT NULL,
    agent ${KEY} NOT NULL, action ${KEY} NOT NULL, target ${KEY},
    event_id ${KEY} NOT NULL, alias ${KEY}, ancestors text, entry text NOT NULL
  );
  CREATE INDEX ON memory (kind, id);
  CREATE INDEX ON memory (agent, kind, id);
  CREATE INDEX ON memory (action, kind, id);
  CREATE INDEX ON memory (action, agent, kind, id);
  CREATE INDEX ON memory (target, kind, id) WHERE target IS NOT NULL;
  CREATE INDEX ON memory (target, action, kind, id) WHERE target IS NOT NULL;
  CREATE INDEX ON memory (target, agent, kind, id) WHERE target IS NOT NULL;
  CREATE INDEX ON memory (event_id, id);
  CREATE INDEX ON memory (alias) WHERE alias IS NOT NULL;

  CREATE TABLE memory_bundles (
    id ${KEY} PRIMARY KEY, kind ${KEY} NOT NULL, from_at bigint NOT NULL, to_at bigint NOT NULL,
    count bigint NOT NULL, format bigint NOT NULL, entries bytea NOT NULL
  );

  CREATE SEQUENCE claim_tokens;
  CREATE TABLE claims (
    id ${KEY} PRIMARY KEY, place bigserial UNIQUE, state text NOT NULL, passes bigint NOT NULL DEFAULT 0,
    met bigint, token bigint, asked_at bigint NOT NULL, granted_at bigint, claim text NOT NULL
  ) WITH (fillfactor = 70);
  CREATE INDEX ON claims (token) WHERE state = 'held';

  CREATE TABLE claim_queues (
    id ${KEY}, queue ${KEY}, state text NOT NULL, place bigint NOT NULL, standing bigint NOT NULL, PRIMARY KEY (id, queue)
  );
  CREATE INDEX ON claim_queues (queue, state, place);
  CREATE INDEX ON claim_queues (queue, standing DESC, place) WHERE state = 'deferred';
  CREATE TABLE claim_labels (queue ${KEY}, label ${KEY}, depth bigint NOT NULL, PRIMARY KEY (queue, label));
  CREATE INDEX ON claim_labels (label);
`;

export class Commons1798762200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(STATEMENTS);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'DROP TABLE memory, memory_bundles, claims, claim_queues, claim_labels; DROP SEQUENCE memory_order, claim_tokens',
    );
  }
}
