// Starts private servers, the platform and the shop, and runs the sale. Everything is deleted when it ends.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { freePort, startInfra } from '#dev/infra';
import { drill } from './demo/drill.mjs';
import { Platform } from './demo/platform.mjs';
import { startScriptedModel } from './demo/scripted-model.mjs';
import { passFor } from './shop/passes.mjs';
import { reachApi } from './shop/reach-api.mjs';
import { startShop } from './shop/server.mjs';

const SHOP_KEY = {
  name: 'shop',
  scopes: ['publish', 'read', 'confirm'],
  sources: ['shop.chat', 'shop.sale'],
  tools: ['orders.cancel', 'orders.refund'],
};

async function chooseModel({ MODEL_URL, MODEL_NAME }) {
  if (MODEL_URL && !MODEL_NAME) throw new Error('With MODEL_URL, set MODEL_NAME too.');
  if (MODEL_URL) return { modelLabel: `Replies come from the model ${MODEL_NAME}.` };
  return {
    modelEnv: { MODEL_URL: await startScriptedModel(), MODEL_NAME: 'scripted' },
    modelLabel: 'Replies come from a script, not from a model.',
  };
}

async function createShopDatabase(serverUrl) {
  const server = new pg.Client(serverUrl);
  await server.connect();
  await server.query('CREATE DATABASE shop');
  await server.end();
  const databaseUrl = new URL('/shop', serverUrl).href;
  const db = new pg.Pool({ connectionString: databaseUrl }).on('error', () => undefined);
  await db.query(readFileSync(new URL('shop/schema.sql', import.meta.url), 'utf8'));
  return { db, databaseUrl };
}

async function start(args) {
  if (args.some((arg) => arg !== '--no-sale')) throw new Error('The only option is --no-sale.');
  const withSale = args.length === 0;
  const { modelEnv, modelLabel } = await chooseModel(process.env);
  console.log(`Starting private ${withSale ? 'Kafka, Redis and PostgreSQL servers' : 'PostgreSQL'}...`);
  const { env: servers } = await startInfra({ postgres: true, ...(withSale && { kafka: 1, redis: true }) });
  const { db, databaseUrl } = await createShopDatabase(servers.REACH_DATABASE_URL);

  const adminKey = randomUUID();
  const env = { ...(withSale && servers), ...modelEnv, REACH_ADMIN_KEY: adminKey, SHOP_DATABASE_URL: databaseUrl };
  const data = mkdtempSync(join(tmpdir(), 'reach-flash-sale-'));
  const platform = new Platform({ port: await freePort(), data, env });
  process.on('exit', () => rmSync(data, { recursive: true, force: true, maxRetries: 5 }));
  await platform.start();
  const admin = reachApi(platform.url, adminKey);
  const { key } = await admin('/keys', SHOP_KEY);
  const shopUrl = await startShop({ db, reach: reachApi(platform.url, key), modelLabel });

  if (withSale && !(await drill({ db, admin, platform, shopUrl, redisUrl: servers.REACH_REDIS_URL })))
    throw new Error('The sale did not sell exactly its stock, one to a customer.');
  console.log(`
Customer A:  ${shopUrl}/#${passFor('customer-a')}
Customer B:  ${shopUrl}/#${passFor('customer-b')}
Console:     ${platform.url}/ with the key ${adminKey}
Tables:      psql ${databaseUrl}

${modelLabel} Ctrl-C stops everything.`);
}

for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
await start(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
