import fc from 'fast-check';
import { AGENT_NAME, ConfigError, parseRoutes } from './index.js';
import { route } from './test/folder.js';

describe('parseRoutes', () => {
  it('returns the routes as given, with no defaults', () => {
    const routes = [route('a', { targets: [{ agent: 'x' }], retry: {} })];
    expect(parseRoutes(structuredClone({ routes }))).toEqual(routes);
  });

  it.each<[object, string]>([
    [{ timeoutMs: '5' }, 'timeoutMs: must be a whole number from 1 to 2147483647, not a string'],
    [{ timeoutMs: 2n ** 60n }, 'timeoutMs: must be a whole number from 1 to 2147483647, not 1152921504606846976'],
    [{ retry: null }, 'retry: has no value; it must be an object'],
    [{ retry: [] }, 'retry: must be an object, not a list'],
    [
      { retry: { constructor: null } },
      'retry.constructor: unknown key; the keys here are maxAttempts, backoffBaseMs, strategy',
    ],
    [{ level: 'l0' }, 'level: must be one of L0, L1, L2; did you mean "L0"?'],
    [{ targets: ['x'] }, 'targets[0]: must be an object, not a string'],
    [{ matchWhen: { event_type: 'a' } }, 'matchWhen.event_type: unknown key; did you mean "eventType"?'],
    [{ matchWhen: { eventType: [404] } }, 'matchWhen.eventType[0]: must be a string, a list or an operator, not 404'],
    [{ matchWhen: { source: null } }, 'matchWhen.source: must be a string, a list or an operator, not null'],
    [{ matchWhen: { source: { prefix: 'a' } } }, 'matchWhen.source.prefix: is not an operator; operators start with $'],
    [{ matchWhen: { payload: 'a' } }, 'matchWhen.payload: must be an object of fields, or a list of such objects'],
    [{ matchWhen: { payload: { a: { $exists: 1 } } } }, 'matchWhen.payload.a.$exists: must be true or false'],
  ])('names the field and the cause (%#)', (fields, message) => {
    expect(() => parseRoutes({ routes: [route('a', fields)] })).toThrow(new Error(`routes[0].${message}`));
  });

  it('refuses a repeated id, and a body that is no object', () => {
    expect(() => parseRoutes({ routes: [route('a'), route('a')] })).toThrow(
      'routes[1].routeId: "a" is already used at routes[0]',
    );
    expect(() => parseRoutes([])).toThrow('body: must be an object, not a list');
  });

  it('throws only ConfigError, whatever a field holds', () => {
    const key = fc.constantFrom('routeId', 'name', 'matchWhen', 'targets', 'retry', 'budget', 'samples', '__proto__');
    fc.assert(
      fc.property(key, fc.jsonValue(), (name, value) => {
        expect(() => parseRoutes({ routes: [route('a', { [name]: value, level: 'L9' })] })).toThrow(ConfigError);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it('takes agent names in any script', () => {
    expect(['客服', 'सहायता', 'a.b-c_1', 'x'.repeat(64)].filter((name) => !AGENT_NAME.test(name))).toEqual([]);
    expect(['', 'a b', 'a/b', 'a\n', 'x'.repeat(65)].filter((name) => AGENT_NAME.test(name))).toEqual([]);
  });
});
