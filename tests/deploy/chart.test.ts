import { deployProgram, Sandbox, startKubernetes } from '#dev/infra';
import { named, render } from './helm.js';
import { kedaProblems } from './keda.js';

const KEDA = { autoscaling: { mode: 'keda', prometheusUrl: 'http://prometheus:9090' } };

beforeAll(() => deployProgram('helm'), 300_000);

it('gives each secret only to the tiers that need it', async () => {
  const objects = await render({ secrets: { triggers: { keys: ['HOOK_SECRET'] } } });
  const secrets = objects
    .filter(({ spec }) => spec.template)
    .map(({ metadata, spec }) => {
      const { containers, volumes = [] } = spec.template.spec;
      const mounted = volumes.flatMap(({ secret }) => secret?.secretName ?? []);
      return [metadata.name, [...containers[0].envFrom.map(({ secretRef }) => secretRef.name), ...mounted]];
    });
  expect(Object.fromEntries(secrets)).toEqual({
    'reach-gateway': ['reach-servers', 'reach-ledger', 'reach-admin', 'reach-triggers'],
    'reach-router': ['reach-servers', 'reach-ledger'],
    'reach-tool-proxy': ['reach-servers', 'reach-ledger', 'reach-tools'],
    'reach-pool-tickets': ['reach-executor-servers'],
    'reach-pool-batch': ['reach-executor-servers'],
    'reach-migrate': ['reach-ledger'],
  });
});

it('lets executors reach only Kafka, Redis and DNS, and gives them time to drain', async () => {
  const objects = await render({ drainMs: 7_200_001, networkPolicy: { scrapers: [] } });
  const { spec } = named(objects, 'NetworkPolicy', 'pool-batch');
  const pod = named(objects, 'Deployment', 'pool-batch').spec.template;
  expect(spec.podSelector.matchLabels).toEqual(pod.metadata.labels);
  expect([spec.policyTypes, spec.ingress]).toEqual([['Ingress', 'Egress'], undefined]);
  expect(spec.egress.flatMap(({ to }) => to.flatMap((peer) => Object.values(peer.podSelector.matchLabels)))).toEqual([
    'kafka',
    'redis',
    'kube-dns',
  ]);
  expect(pod.spec.terminationGracePeriodSeconds).toBe(7231);
});

it("has KEDA scale a pool on its own agents' backlog", async () => {
  const objects = await render(KEDA);
  expect(named(objects, 'Deployment', 'pool-batch').spec.replicas).toBeUndefined();
  expect(named(objects, 'ScaledObject', 'pool-batch').spec).toMatchObject({
    scaleTargetRef: { name: 'reach-pool-batch' },
    minReplicaCount: 1,
    triggers: [
      {
        metadata: {
          query: String.raw`sum(max by (agent) (reach_backlog{namespace="agents",tier="executor-host",agent=~"analytics|reports\\.daily"}))`,
          threshold: '500',
        },
      },
    ],
  });
});

it('gives KEDA only fields that its API has, of the right types', async () => {
  const specs = (await render(KEDA)).filter(({ kind }) => kind === 'ScaledObject').map(({ spec }) => spec);
  expect(specs).toHaveLength(5);
  const wrong = [
    { ...specs[0], maxReplicas: 1 },
    { ...specs[0], triggers: [{ type: 'cpu', metadata: { value: 70 } }] },
  ];
  expect(await kedaProblems([...specs, ...wrong])).toEqual([
    expect.stringContaining('maxReplicas'),
    expect.stringContaining("'number' is not assignable to type 'string'"),
  ]);
});

it('hosts every agent in one pool if none is named', async () => {
  const objects = await render({ pools: null, autoscaling: { mode: 'none' } });
  const { replicas, template } = named(objects, 'Deployment', 'pool-all').spec;
  expect([replicas, template.spec.containers[0].args]).toEqual([2, ['start', 'executor-host']]);
});

it.each([
  [{ image: '' }, 'image'],
  [{ pools: { batch: { replica: 1 } } }, 'replica'],
  [{ pools: { batch: { replicas: 7 } } }, 'more replicas than maxReplicas'],
  [{ pools: { batch: { servers: 'reach-ledger' } } }, 'executors must not see'],
  [{ env: { REACH_SIGNING_KEY: 'key' } }, 'REACH_SIGNING_KEY'],
  [{ networkPolicy: { kafka: [{ to: [], ports: [{ port: 9092 }] }] } }, 'kafka'],
  [{ autoscaling: { mode: 'keda' } }, 'prometheusUrl'],
])('refuses %j', async (values, cause) => {
  await expect(render(values)).rejects.toMatchObject({ stderr: expect.stringContaining(cause) });
});

it('is accepted by a kube-apiserver that enforces restricted pod security', async () => {
  const sandbox = await Sandbox.create();
  try {
    const [kubernetes, objects] = await Promise.all([startKubernetes(sandbox), render()]);
    const create = (object) => {
      const group = object.apiVersion === 'v1' ? 'api' : 'apis';
      const plural = `${object.kind.toLowerCase().replace(/y$/, 'ie')}s`;
      return kubernetes(`/${group}/${object.apiVersion}/namespaces/agents/${plural}?fieldValidation=Strict`, object);
    };
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kubernetes('/api/v1/namespaces', { metadata: { name: 'agents', labels } });
    await create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } });

    // No controller runs, so the pods are made here.
    const pods = objects
      .filter(({ spec }) => spec.template)
      .map(({ metadata: { name }, spec }) => ({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name },
        spec: spec.template.spec,
      }));
    expect(objects).toHaveLength(5 * 4 + 2);
    for (const object of [...objects, ...pods]) {
      const { status, text, warning } = await create(object);
      expect({ refusal: status === 201 ? undefined : text, warning }).toEqual({});
    }
    const lax = { ...pods[0], metadata: { name: 'lax' }, spec: { ...pods[0].spec, securityContext: {} } };
    expect((await create(lax)).text).toContain('violates PodSecurity');
  } finally {
    await sandbox.down();
  }
}, 300_000);
