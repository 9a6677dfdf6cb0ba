import { execFile } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT, writeProject } from '#dev/rig';

/** Generated from the Go types that KEDA's CRD is generated from. Only its declarations are needed, so it is not installed. */
const MODELS = '@kubernetes-models/keda@2.0.0';
const run = promisify(execFile);

/** The compiler's complaints about these specs of ScaledObjects: fields that are unknown, missing or of the wrong type. */
export async function kedaProblems(specs: object[]): Promise<string[]> {
  const cwd = writeProject({
    'tsconfig.json': { compilerOptions: { strict: true, noEmit: true, skipLibCheck: true }, files: ['specs.ts'] },
    'specs.ts': `import type { IScaledObjectSpec } from './package/keda.sh/v1alpha1/ScaledObjectSpec.js';
      export const specs: IScaledObjectSpec[] = ${JSON.stringify(specs)};`,
  });
  try {
    const tarball = (await run('npm', ['pack', '--silent', '--prefer-offline', MODELS], { cwd })).stdout.trim();
    await run('tar', ['-xzf', tarball], { cwd });
    const tsc = join(ROOT, 'node_modules/typescript-native/bin/tsc');
    const { stdout } = await run(process.execPath, [tsc], { cwd }).catch((error) => error);
    return stdout.match(/error TS.*/g) ?? [];
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
