// Loaded with --import, this turns the built program into a later release: one that has a further migration.
import { isMainThread } from 'node:worker_threads';

class Next4102444800000 {
  async up(runner) {
    await runner.query('ALTER TABLE flows ADD COLUMN added_later text');
  }
}

if (isMainThread) (await import('#ledger')).MIGRATIONS.push(Next4102444800000);
