import { optional } from './error.js';

it('names the command that installs a missing package, and hides no other failure', async () => {
  const absent = 'not-installed';
  await expect(optional(import(absent), 'Drawing', absent)).rejects.toMatchObject({
    code: 'NOT_INSTALLED',
    message: 'Drawing needs not-installed. Run: npm install not-installed',
  });
  await expect(optional(Promise.reject(new Error('broken')), 'Drawing', absent)).rejects.toThrow('broken');
});
