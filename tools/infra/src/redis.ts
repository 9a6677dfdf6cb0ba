import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ask, HOST } from './ports.js';
import type { Recipe } from './server.js';

export function redisRecipe(dir: string, port: number): Recipe {
  return {
    async prepare() {
      const file = join(dir, 'redis.conf');
      const settings = [`bind ${HOST}`, `port ${port}`, 'appendonly yes', 'appendfsync everysec', 'save ""'];
      // Redis would otherwise overwrite the command line by which its process is recognised.
      writeFileSync(file, [...settings, 'set-proc-title no', ''].join('\n'));
      return { program: 'redis-server', args: [file] };
    },
    answers: async () => (await ask(port, 'PING\r\n')).toString().startsWith('+PONG'),
  };
}
