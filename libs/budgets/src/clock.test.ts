import { RunClock } from './clock.js';

it("charges a run its own time and the tool's, but not the wait for the tool", () => {
  const clock = new RunClock();
  clock.start(1000);
  const before = clock.pause(1010);
  expect(clock.elapsedMs(9000)).toBe(10);
  clock.resume(9000, before + 50);
  expect(clock.elapsedMs(9005)).toBe(65);
});

it('charges parallel calls the longest of them', () => {
  const clock = new RunClock();
  clock.start(0);
  const [first, second] = [clock.pause(0), clock.pause(0)];
  clock.resume(300, first + 300);
  clock.resume(400, second + 200);
  expect(clock.elapsedMs(400)).toBe(300);
});
