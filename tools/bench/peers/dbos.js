import { DBOS } from '@dbos-inc/dbos-sdk';
import pg from 'pg';
import { callsTool, serve, tally, write } from '../../../dist/tools/bench/src/inside/peer.js';

const url = process.env.REACH_DATABASE_URL;

const workflow = DBOS.registerWorkflow(
  async (event) => {
    if (callsTool) await DBOS.runStep(() => write(event), { name: 'write' });
    tally(event);
  },
  { name: 'handle' },
);

// It connects to its makers' service only when given a Conductor key, or when DBOS__CLOUD is set.
DBOS.setConfig({
  name: 'bench',
  systemDatabaseUrl: url,
  systemDatabasePoolSize: 10,
  enableOTLP: false,
  runAdminServer: false,
  logLevel: 'error',
});
await DBOS.launch();

const pool = new pg.Pool({ connectionString: url, max: 1 });
async function recorded(keys) {
  const succeeded = `SELECT count(*)::int FROM dbos.workflow_status WHERE status = 'SUCCESS'`;
  const query = keys ? [`${succeeded} AND workflow_uuid = ANY($1)`, [keys]] : [succeeded];
  return (await pool.query(...query)).rows[0].count;
}

// Started directly: a queue would add a write and a poll to each.
const add = (event) => DBOS.startWorkflow(workflow, { workflowID: event.bizKey })(event);
await serve({ add, addAll: (events) => Promise.all(events.map(add)), recorded });
