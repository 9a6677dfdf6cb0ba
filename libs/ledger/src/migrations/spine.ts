import type { MigrationInterface, QueryRunner } from 'typeorm';

// Event ids sort by time, so a range of ids is a range of time: history is partitioned, and the rest purged, by id.
// Every hot table is keyed by event id or business key, so that it could be sharded. JSON is kept as text, because
// jsonb can hold neither NUL nor a lone surrogate. Times are epoch milliseconds.
const KEY = 'text COLLATE "C"';

const RECORD_COLUMNS = `
  id ${KEY} PRIMARY KEY,
  rank bigint NOT NULL,
  status ${KEY} NOT NULL,
  alias ${KEY},
  biz_key ${KEY},
  correlation_id ${KEY},
  event_type ${KEY} NOT NULL,
  origin ${KEY},
  route_id ${KEY},
  agents ${KEY},
  error_code ${KEY},
  claim ${KEY},
  claim_until bigint,
  flow text NOT NULL,
  payload text NOT NULL`;

const recordIndexes = (table: string): string => `
  CREATE INDEX ON ${table} (alias) WHERE alias IS NOT NULL;
  CREATE INDEX ON ${table} (biz_key) WHERE biz_key IS NOT NULL;
  CREATE INDEX ON ${table} (correlation_id, id) WHERE correlation_id IS NOT NULL;
  CREATE INDEX ON ${table} (status, id) WHERE status <> 'succeeded';`;

const STATEMENTS = `
  CREATE TABLE settings (name text PRIMARY KEY, value text NOT NULL);

  CREATE TABLE history (${RECORD_COLUMNS}) PARTITION BY RANGE (id);
  ${recordIndexes('history')}
  CREATE TABLE facets (name ${KEY} NOT NULL, period ${KEY} NOT NULL);
  CREATE INDEX ON facets (name, period);
  CREATE INDEX ON facets USING brin (period);

  CREATE TABLE flows (${RECORD_COLUMNS}, wake_at bigint);
  ${recordIndexes('flows')}
  CREATE INDEX ON flows (wake_at, id) WHERE wake_at IS NOT NULL;
  CREATE TABLE marks (mark ${KEY}, event_id ${KEY}, PRIMARY KEY (mark, event_id));
  CREATE TABLE lanes (lane ${KEY}, place bigserial, event_id ${KEY} NOT NULL, PRIMARY KEY (lane, place));
  CREATE TABLE outbox (id bigserial PRIMARY KEY, due_at bigint NOT NULL, messages text NOT NULL);

  CREATE TABLE beat_clock (ms bigint NOT NULL, moved_at bigint NOT NULL);
  INSERT INTO beat_clock VALUES (0, 0);
  CREATE TABLE hosts (id ${KEY} PRIMARY KEY, agents text NOT NULL, seen_at bigint NOT NULL);
  CREATE TABLE pauses (gate text PRIMARY KEY, since bigint NOT NULL);

  CREATE TABLE owners (
    key ${KEY} PRIMARY KEY, id ${KEY} NOT NULL, event_id text, window_from bigint NOT NULL, window_ms bigint NOT NULL
  );
  CREATE INDEX ON owners USING brin (id);
  CREATE TABLE effects (
    scope ${KEY}, key ${KEY},
    event_id ${KEY} NOT NULL, run_key text NOT NULL, tool_id text NOT NULL, execution text NOT NULL,
    sender text NOT NULL, state text NOT NULL, lease_ends_at bigint NOT NULL, charges text, result text,
    PRIMARY KEY (scope, key)
  ) WITH (fillfactor = 50);
  CREATE TABLE memos (
    event_id ${KEY}, run_key ${KEY}, key ${KEY}, generation bigint NOT NULL, kind text NOT NULL, value text NOT NULL,
    PRIMARY KEY (event_id, run_key, key)
  );
  CREATE TABLE counters (name ${KEY} PRIMARY KEY, used bigint NOT NULL);
  CREATE TABLE sessions (session ${KEY} PRIMARY KEY, expires_at bigint NOT NULL, entries text NOT NULL);
  CREATE INDEX ON sessions (expires_at);

  CREATE TABLE confirmations (
    id ${KEY} PRIMARY KEY, event_id ${KEY} NOT NULL, correlation_id ${KEY}, state text NOT NULL,
    requested_at bigint NOT NULL, expires_at bigint NOT NULL, request text NOT NULL, args text NOT NULL,
    decided_at bigint, decided_by text, reason text, call text, call_due_at bigint, result text
  );
  CREATE INDEX ON confirmations (event_id);
  CREATE INDEX ON confirmations (state, requested_at, id);
  CREATE INDEX ON confirmations (expires_at) WHERE state = 'pending';
  CREATE INDEX ON confirmations (call_due_at) WHERE call_due_at IS NOT NULL;

  CREATE TABLE replays (
    id ${KEY} PRIMARY KEY, request text NOT NULL, state text NOT NULL, total bigint NOT NULL,
    done bigint NOT NULL DEFAULT 0, after_id ${KEY} NOT NULL DEFAULT '', due_at bigint
  );
  CREATE INDEX ON replays (due_at) WHERE due_at IS NOT NULL;
  CREATE TABLE audit (id bigserial PRIMARY KEY, at bigint NOT NULL, entry text NOT NULL);
`;

export class Spine1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(STATEMENTS);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('The first migration cannot be undone; drop the schema instead.'));
  }
}
