import { Call } from '../call.js';
import { errorOf } from '../failure.js';
import { afterTest, until } from './harness.js';

/**
 * For the rest of the test, a time limit that runs out takes effect only once `reached(call, error)` holds. A test of
 * a timeout at some stage then does not depend on the machine being quick enough to get there first.
 */
export function holdTimeouts(reached) {
  const { stop } = Call.prototype;
  const held = [];
  const spy = jest.spyOn(Call.prototype, 'stop').mockImplementation(function (reason) {
    const error = errorOf(reason);
    const isDue = () => error.code !== 'TIMEOUT' || this.stopped || reached(this, error);
    if (isDue()) stop.call(this, reason);
    else held.push(until(isDue).then(() => stop.call(this, reason)));
  });
  afterTest(() => (spy.mockRestore(), Promise.all(held)));
}
