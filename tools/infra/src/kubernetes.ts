import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { deployProgram } from './conda.js';
import { ask, freePort, HOST } from './ports.js';
import type { Sandbox } from './sandbox.js';

export type Kubernetes = (
  path: string,
  object?: object,
) => Promise<{ status: number; text: string; warning?: string | string[] }>;

/** Starts a kube-apiserver and its etcd, with no nodes. The function that it returns gets a path, or posts an object. */
export async function startKubernetes(sandbox: Sandbox): Promise<Kubernetes> {
  const [etcd, apiserver] = [await deployProgram('etcd'), await deployProgram('kube-apiserver')];
  const [client, peer, port] = [await freePort(), await freePort(), await freePort()];
  const [clientUrl, peerUrl] = [`http://${HOST}:${client}`, `http://${HOST}:${peer}`];
  const flags = (all: object): string[] => Object.entries(all).map(([name, value]) => `--${name}=${value}`);
  await sandbox.start('etcd', client, (dir) => ({
    prepare: async () => ({
      program: etcd,
      args: flags({
        'data-dir': join(dir, 'data'),
        'unsafe-no-fsync': true,
        'listen-client-urls': clientUrl,
        'advertise-client-urls': clientUrl,
        'listen-peer-urls': peerUrl,
        'initial-advertise-peer-urls': peerUrl,
        'initial-cluster': `default=${peerUrl}`,
      }),
    }),
    answers: async () => (await ask(client, 'GET /health HTTP/1.0\r\n\r\n')).includes(' 200 '),
  }));

  const token = randomBytes(16).toString('hex');
  const dispatcher = new Agent({ connect: { ca: readFileSync(sandbox.certFile) } });
  const kubernetes: Kubernetes = async (path, object) => {
    const { statusCode, headers, body } = await request(`https://${HOST}:${port}${path}`, {
      dispatcher,
      reset: true,
      method: object ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: object && JSON.stringify(object),
    });
    return { status: statusCode, text: await body.text(), warning: headers.warning };
  };
  await sandbox.start('kube-apiserver', port, (dir) => ({
    async prepare() {
      writeFileSync(join(dir, 'tokens'), `${token},test,test,system:masters\n`);
      const args = flags({
        'etcd-servers': clientUrl,
        'bind-address': HOST,
        'advertise-address': HOST,
        'endpoint-reconciler-type': 'none',
        'secure-port': port,
        'tls-cert-file': sandbox.certFile,
        'tls-private-key-file': sandbox.keyFile,
        'token-auth-file': join(dir, 'tokens'),
        'service-account-issuer': `https://${HOST}:${port}`,
        'service-account-key-file': sandbox.certFile,
        'service-account-signing-key-file': sandbox.keyFile,
        'service-cluster-ip-range': '10.0.0.0/24',
        'watch-cache': false,
      });
      return { program: apiserver, args };
    },
    answers: async () => (await kubernetes('/readyz').catch(() => undefined))?.status === 200,
  }));
  return kubernetes;
}
