import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { parseAllDocuments } from 'yaml';
import { deployProgram } from '#dev/infra';
import { ROOT } from '#dev/rig';

/** The objects of the chart, with `values` on top of the example's. */
export async function render(values: object = {}) {
  const args = 'template reach k8s/agent-reach -n agents --kube-version 1.30.0 -f k8s/example-values.yaml -f -';
  const running = promisify(execFile)(await deployProgram('helm'), args.split(' '), { cwd: ROOT });
  running.child.stdin!.end(JSON.stringify(values));
  return parseAllDocuments((await running).stdout).flatMap((document) => document.toJS() ?? []);
}

export const named = (objects: Awaited<ReturnType<typeof render>>, kind: string, name: string) =>
  objects.find((object) => object.kind === kind && object.metadata.name === `reach-${name}`);
