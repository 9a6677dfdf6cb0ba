import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FINDINGS, linesOf, noteOf, sealed } from '../files.mjs';
import { AGENTS, FAILING } from '../roster.mjs';

/** Reads, thinks and writes back, so two agents at one file would lose a note. */
async function annotate(agent, { job, role, file, thinkMs }) {
  const path = join(process.env.TEAM_FILES, file);
  const lines = linesOf(await readFile(path, 'utf8'));
  // Stands in for a model's answer.
  await sleep(thinkMs);
  if (agent === FAILING) return { success: false, error: 'Its parser is broken.' };
  await writeFile(path, sealed([...lines, `${noteOf(job)} ${FINDINGS[role](lines)}`]));
  return { success: true, resourceChanges: [{ resource: file, change: 'annotated' }] };
}

export default AGENTS.map(({ name, role, capabilities }) => ({
  name,
  concurrency: 1,
  profile: { role, capabilities, preferredTasks: [role], ownedResources: [name] },

  async bid({ payload }, ctx) {
    if (ctx.attempt === 1) return true;
    const { failed, completedSince } = await ctx.memory.failedBefore({ agent: name, target: payload.file });
    return failed && !completedSince ? { accept: false, reason: 'I have failed on this file before.' } : true;
  },

  async handle({ payload }, ctx) {
    if (payload.claims) await ctx.claim(payload.file);
    return annotate(name, payload);
  },
}));
