import { readFileSync } from 'node:fs';
import { build } from 'esbuild';

const licence = readFileSync('node_modules/preact/LICENSE', 'utf8');

await build({
  entryPoints: ['main.tsx', 'main.css', 'index.html', 'icon.svg'].map((file) => `apps/console/src/${file}`),
  outdir: 'dist/apps/console',
  bundle: true,
  minify: true,
  format: 'esm',
  loader: { '.html': 'copy', '.svg': 'copy' },
  banner: { js: `/*! Includes Preact.\n${licence}*/` },
});
