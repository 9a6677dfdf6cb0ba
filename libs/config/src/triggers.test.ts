import { readFileSync } from 'node:fs';
import { load, NO_ROUTES, problemsOf } from './test/folder.js';

const hook = { triggerId: 'a', type: 'webhook', provider: 'github', secretEnv: 'S' };
const cron = { triggerId: 'a', type: 'cron', schedule: '* * * * *' };
const kafka = { triggerId: 'a', type: 'kafka', topic: 't' };

describe('triggers in the settings', () => {
  it('are refused with file, place and cause', async () => {
    const text =
      'triggers:\n  - { triggerId: a, type: cron, schedule: "* * * * *" }\n  - triggerId: a\n    type: corn\n';
    expect(await problemsOf({ ...NO_ROUTES, 'reach.config.yaml': text })).toEqual([
      'reach.config.yaml:3:5 triggers[1].triggerId: "a" is already used by triggers[0]',
      expect.stringMatching(/^reach.config.yaml:4:5 triggers\[1\].type: must be one of .*"cron"/),
    ]);
  });

  it.each([
    [{ ...hook, secretEvn: 'S' }, 'secretEvn: unknown key'],
    [{ ...hook, header: 'X' }, 'header: is only for provider hmac or token'],
    [{ ...hook, toleranceSec: 5 }, 'toleranceSec: has no effect'],
    [{ ...hook, bizKey: '${headers.X-Hub-Signature-256}' }, 'bizKey: must not read the x-hub-signature-256 header'],
    [{ ...hook, eventType: '${env.S}' }, 'eventType: can read only'],
    [{ ...hook, bizKey: 'payload.id' }, 'bizKey: needs a placeholder'],
    [{ ...hook, bizKey: '${payload.id?}' }, 'cannot be optional'],
    [{ ...hook, triggerId: 'reach' }, 'triggerId: "reach" is the source of platform events'],
    [{ ...cron, schedule: '61 * * * *' }, 'schedule: must be a cron expression'],
    [{ ...cron, schedule: '0 0 30 2 *' }, 'No such date exists'],
    [{ ...cron, timezone: 'Mars/Base' }, 'timezone: must be an IANA time zone'],
    [{ ...cron, bizKey: '${payload.a}' }, 'bizKey: must use ${tick.at}'],
    [{ ...kafka, orderKey: '${record.kye}' }, 'record has only'],
    [{ ...kafka, tls: { certEnv: 'C' } }, 'tls: needs both'],
    [{ ...kafka, brokers: ['nowhere'] }, 'brokers: must be'],
  ])('%j: %s', async (trigger, cause) => {
    const problems = await problemsOf({ ...NO_ROUTES, 'reach.config.json': { triggers: [trigger] } });
    expect(problems).toEqual([expect.stringContaining(cause)]);
  });

  it("load from the manual's examples", async () => {
    const examples = [...readFileSync('docs/triggers.md', 'utf8').matchAll(/```yaml\n([^]*?)```/g)];
    const projects = await Promise.all(examples.map(([, text]) => load({ ...NO_ROUTES, 'reach.config.yaml': text! })));
    const types = projects.flatMap(({ settings }) => settings.triggers.map(({ type }) => type));
    expect(new Set(types)).toEqual(new Set(['webhook', 'kafka', 'cron', 'outbox']));
  });
});
