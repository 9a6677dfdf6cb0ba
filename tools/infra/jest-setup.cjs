const { spawnSync } = require('node:child_process');

function infra(command) {
  const result = spawnSync('npm', ['run', '-s', 'infra', '--', command], { cwd: __dirname, encoding: 'utf8' });
  if (result.status !== 0) throw new Error(`npm run infra -- ${command} failed:\n${result.error ?? result.stderr}`);
  return result;
}

// The addresses are renamed, so that a program under test runs embedded unless its test says otherwise.
module.exports = () => {
  const { stdout, stderr } = infra('up');
  for (const [, name, value] of stdout.matchAll(/^REACH_(\w+)=(.*)$/gm)) {
    process.env[`TEST_${name}`] = value;
    delete process.env[`REACH_${name}`];
  }
  globalThis.stopInfra = /^Started /m.test(stderr) ? () => infra('down') : undefined;
};
