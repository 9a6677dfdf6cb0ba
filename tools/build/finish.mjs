import { chmodSync } from 'node:fs';

chmodSync('dist/apps/cli/src/main.js', 0o755);
