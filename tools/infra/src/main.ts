import { SetupError } from '#support';
import { down, up } from './shared.js';

async function main(command: string): Promise<void> {
  if (command === 'down') return down();
  if (command !== 'up') throw new SetupError('Usage: npm run -s infra -- up|down');
  const { env, fresh } = await up();
  if (fresh) console.error('Started Kafka, Redis and PostgreSQL');
  for (const [name, value] of Object.entries(env)) console.log(`${name}=${value}`);
}

main(process.argv.slice(2).join(' ')).catch((error: unknown) => {
  console.error(error instanceof SetupError ? error.message : error);
  process.exitCode = 1;
});
