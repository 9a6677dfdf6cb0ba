import { checkProject, DEFAULT_SETTINGS, parseRoutes } from './index.js';

const routesTo = (target) => parseRoutes({ routes: [{ routeId: 'r', matchWhen: {}, targets: [target] }] });

describe('teams in the config', () => {
  it.each([
    [{}, 'needs either an "agent" or a "capability"'],
    [{ agent: 'a', capability: 'c' }, 'needs either'],
    [{ agent: 'a', expectedMs: 5 }, 'expectedMs: goes only with a "capability"'],
    [{ capability: 'two words' }, 'targets[0].capability'],
    [{ capability: 'c', resources: ['${env.SECRET}'] }, 'resources[0]: can read only'],
  ])('refuses the target %j', (target, message) => {
    expect(() => routesTo(target)).toThrow(message);
  });

  it('refuses a profile with any other field, and warns of a capability that nobody has', () => {
    const routes = routesTo({ capability: 'archve' });
    const project = { dir: '.', routes, tools: [], settings: DEFAULT_SETTINGS, placeOf: () => undefined };
    const profile = { capabilities: ['archive'], apiKey: 'hunter2' };
    const { errors, warnings } = checkProject(project as never, [{ name: 'a', file: 'a.ts', profile }]);
    expect(errors).toEqual([{ message: expect.stringContaining('profile.apiKey: unknown key') }]);
    expect(errors[0].message).not.toContain('hunter2');
    expect(warnings).toMatchObject([{ message: expect.stringMatching(/"archve".*"archive"/) }]);
  });
});
