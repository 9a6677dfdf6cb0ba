import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { toolEffect, type ShellToolConfig } from '#config';
import { messageOf } from '#support';
import { compileJson } from '#templates';
import type { Adapter, Context } from '../adapter.js';
import type { Call } from '../call.js';
import { CappedBytes } from '../capped.js';
import { failed, tooLarge } from '../failure.js';
import { textOrJson, tryParse } from '../values.js';
import { compileCommand, type Command } from './command.js';

const MAX_STDERR_BYTES = 8192;
/** EX_TEMPFAIL of sysexits.h. */
const TEMPORARY_FAILURE = 75;
const OUT_OF_RESOURCES = ['EAGAIN', 'EMFILE', 'ENFILE', 'ENOMEM'];

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // Every member has gone already.
  }
}

/** Detached, so that it leads a process group which can be killed whole. */
async function start({ program, args, env, cwd }: Command, call: Call): Promise<ChildProcess> {
  call.commit();
  try {
    const child = spawn(program, args, { env, cwd, detached: true });
    if (child.pid === undefined) await once(child, 'spawn');
    return child;
  } catch (error) {
    call.maybeApplied = false;
    const retryable = OUT_OF_RESOURCES.includes((error as NodeJS.ErrnoException).code!);
    throw failed(`The command did not start: ${messageOf(error)}`, retryable, { stage: 'spawn' });
  }
}

export function openShell(config: ShellToolConfig, context: Context): Adapter<Command & { input?: string }> {
  const commandOf = compileCommand(config, context);
  const stdin = config.stdin === undefined ? undefined : compileJson(config.stdin);
  const maxBytes = Math.min(config.maxOutputBytes ?? Infinity, context.maxResultBytes);
  const isWrite = toolEffect(config) === 'write';
  const running = new Set<ChildProcess>();

  return {
    fill: (scope) => ({ ...commandOf(scope), input: stdin && textOrJson(stdin.fill(scope) ?? '') }),

    async send(command, call) {
      const child = await start(command, call);
      const stdout = new CappedBytes(maxBytes);
      const stderr = new CappedBytes(MAX_STDERR_BYTES);
      running.add(child);
      call.onStop = () => {
        if (running.has(child)) killGroup(child);
        child.stdio.forEach((stream) => stream?.destroy());
      };
      if (call.stopped) call.onStop(call.stopped);
      // A write is not cut off halfway for talking too much.
      child.stdout!.on('data', (chunk: Buffer) => stdout.add(chunk) || isWrite || call.stop(tooLarge(maxBytes)));
      child.stderr!.on('data', (chunk: Buffer) => stderr.add(chunk));
      // A command need not read its input.
      child.stdin!.on('error', () => undefined).end(command.input);
      child.once('exit', (code) => {
        call.succeeded = code === 0;
        running.delete(child);
        // What it left in the background would hold the pipes open.
        killGroup(child);
      });

      const [code, signal] = (await once(child, 'close')) as [number | null, string | null];
      const output = { stdout: stdout.bytes().toString(), stderr: stderr.bytes().toString() };
      if (code !== 0) {
        if (config.notAppliedStatuses?.includes(code!)) call.maybeApplied = false;
        const how = signal ? `was ended by ${signal}` : `exited with ${code}`;
        const retryable = signal !== null || code === TEMPORARY_FAILURE;
        const said = (output.stderr || output.stdout).trim();
        throw failed(`The command ${how}${said ? `: ${said}` : '.'}`, retryable, { status: code ?? undefined });
      }
      if (stdout.overflowed) throw tooLarge(maxBytes);
      const data = config.output === 'json' ? tryParse(output.stdout) : output;
      if (data === undefined) throw failed(`The command did not print JSON: ${output.stdout}`, false);
      return data;
    },

    close: async () => running.forEach(killGroup),
  };
}
