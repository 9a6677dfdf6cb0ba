import { readLedgerEnvironment } from '#config';
import { MIGRATIONS } from '#ledger';
import { openDatabase } from '#state';
import { messageOf, SetupError } from '#support';

/** Tries once, so that whatever runs it decides how long to wait for the server. */
export async function migrate(): Promise<void> {
  const ledger = readLedgerEnvironment(process.env, '.');
  const db = await openDatabase({ kind: 'postgres', ...ledger, migrations: MIGRATIONS });
  try {
    await db.tried;
    // The failure is recorded a moment after the attempt ends.
    await new Promise(setImmediate);
    const [last] = await db.query<{ name: string }>('SELECT name FROM migrations ORDER BY id DESC LIMIT 1');
    console.log(`The ledger "${ledger.namespace}" is up to date, at ${last!.name}.`);
  } catch (error) {
    throw new SetupError(messageOf(error));
  } finally {
    await db.close();
  }
}
