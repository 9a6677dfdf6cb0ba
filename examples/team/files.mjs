import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const numbersIn = (lines) => lines.flatMap((line) => line.match(/\d+/g) ?? []).map(Number);

/** What each role makes of a file's lines. */
export const FINDINGS = {
  documents: (lines) => `${lines.join(' ').split(/\s+/).length} words`,
  logs: (lines) => `${lines.filter((line) => line.includes('ERROR')).length} errors`,
  aggregation: (lines) => `sum ${numbersIn(lines).reduce((sum, number) => sum + number, 0)}`,
  reports: (lines) => `${lines.length} lines, highest ${Math.max(...numbersIn(lines))}`,
  resources: (lines) => `${gzipSync(lines.join('\n')).length} bytes compressed`,
};

/** A file is its lines, and then their checksum. */
export const sealed = (lines) => [...lines, sha256(lines.join('\n'))].join('\n');
export const linesOf = (text) => text.split('\n').slice(0, -1);
export const noteOf = (job) => `# job ${job}:`;

/** Its checksum holds, and it has one note from each of these jobs and from no other. */
export function isSound(text, jobs) {
  const notes = linesOf(text).filter((line) => line.startsWith('#'));
  return (
    sealed(linesOf(text)) === text &&
    notes.length === jobs.length &&
    jobs.every((job) => notes.some((note) => note.startsWith(noteOf(job))))
  );
}
