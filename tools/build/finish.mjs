import { chmodSync, writeFileSync } from 'node:fs';

chmodSync('dist/apps/cli/src/main.js', 0o755);

// Only on request: if every build rewrote the schemas, the test that the committed ones are current could not fail.
if (process.argv.includes('--schemas')) {
  const { jsonSchemas } = await import('#config');
  for (const [name, text] of Object.entries(jsonSchemas())) writeFileSync(`schemas/${name}`, text);
}
