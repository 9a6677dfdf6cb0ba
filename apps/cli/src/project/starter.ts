/** The project that `reach init` writes, by path. `schemas` is where editors find the JSON Schemas. */
export function starterFiles(schemas: string): Record<string, string> {
  const json = (schema: string, content: object): string =>
    `${JSON.stringify({ $schema: `${schemas}/${schema}.schema.json`, ...content }, undefined, 2)}\n`;
  return {
    'reach.config.json': json('reach.config', { retentionDays: 30 }),
    'routes.json': json('routes', {
      routes: [
        {
          routeId: 'greetings',
          name: 'Greet a visitor and sign the guest book',
          matchWhen: { eventType: 'HELLO' },
          targets: [{ agent: 'greeter' }],
          timeoutMs: 30_000,
          samples: [{ eventType: 'HELLO', source: 'cli', payload: { name: 'world' } }],
        },
      ],
    }),
    'tools.json': json('tools', {
      tools: [
        {
          toolId: 'guestbook.sign',
          description: 'Add a name to guestbook.log',
          type: 'shell',
          command: ['node', 'scripts/sign.mjs'],
          stdin: { name: '${payload.name}' },
          output: 'json',
          timeoutMs: 10_000,
          inputSchema: {
            type: 'object',
            required: ['name'],
            properties: { name: { type: 'string', minLength: 1 } },
          },
        },
      ],
    }),
    'executors/greeter.ts': `import type { AgentExecutor } from 'agent-reach/sdk';

const greeter: AgentExecutor = {
  name: 'greeter',
  supportedEventTypes: ['HELLO'],
  tools: ['guestbook.sign'],

  async handle(event, ctx) {
    const name = String(event.payload.name ?? 'world');
    // A write: however often this code runs for an event, the tool is called once.
    const signed = await ctx.callTool('guestbook.sign', { name });
    if (!signed.success) return { success: false, error: signed.error };
    return { success: true, output: { greeting: \`Hello, \${name}!\` } };
  },
};

export default greeter;
`,
    'scripts/sign.mjs': `// The program behind the guestbook.sign tool: arguments on standard input, the result on standard output.
import { appendFileSync } from 'node:fs';
import { json } from 'node:stream/consumers';

const { name } = await json(process.stdin);
const entry = JSON.stringify({ name, signedAt: new Date() });
appendFileSync('guestbook.log', \`\${entry}\\n\`);
console.log(entry);
`,
  };
}

/** Written only where the folder has none. */
export const COMPANION_FILES: Record<string, string> = {
  '.gitignore': '# Embedded data, with the admin key\n.reach/\nguestbook.log\nnode_modules/\n',
  'tsconfig.json': `${JSON.stringify(
    {
      compilerOptions: { target: 'es2023', module: 'preserve', strict: true, noEmit: true },
      include: ['executors', '*.d.ts'],
    },
    undefined,
    2,
  )}\n`,
};
