import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isSound, sealed } from './files.mjs';
import { AGENTS } from './roster.mjs';

const FILES_PER_FOLDER = 20;

/** In [0, 1), and the same for the same words. */
const draw = (...words) => createHash('sha256').update(words.join(' ')).digest().readUInt32BE() / 2 ** 32;

/** The seed ranks the folders, and the nth gets 1/n as many jobs as the first (Zipf's law). */
export function jobsFor(count, seed) {
  const owners = AGENTS.toSorted((a, b) => draw(seed, a.name) - draw(seed, b.name));
  const total = owners.reduce((sum, _, rank) => sum + 1 / (rank + 1), 0);
  return Array.from({ length: count }, (_, job) => {
    let left = draw(seed, 'folder', job) * total;
    const { name, role } = owners.find((_owner, rank) => (left -= 1 / (rank + 1)) < 0) ?? owners.at(-1);
    return { job, role, owner: name, file: `${name}/${Math.floor(draw(seed, 'file', job) * FILES_PER_FOLDER)}.txt` };
  });
}

const filesOf = (jobs) => [...new Set(jobs.map(({ file }) => file))];

export function writeFiles(root, jobs) {
  for (const file of filesOf(jobs)) {
    const line = (_, at) =>
      `${draw(file, at) < 0.1 ? 'ERROR' : 'INFO'} order ${at} took ${Math.ceil(draw(at, file) * 900)} ms`;
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), sealed(Array.from({ length: 200 }, line)));
  }
}

export function countCorrupted(root, jobs, completed) {
  const jobsAt = (path) => completed.filter(({ file }) => file === path).map(({ job }) => job);
  return filesOf(jobs).filter((file) => !isSound(readFileSync(join(root, file), 'utf8'), jobsAt(file))).length;
}
