import type { CronTrigger } from '#config';
import { Turns } from './turn.js';

const MINUTE = 60_000;
const turns = (rest: Partial<CronTrigger> = {}) =>
  new Turns({ triggerId: 'clock', type: 'cron', schedule: '* * * * *', ...rest });

describe('a turn', () => {
  it.each([
    [0, []],
    [undefined, [100]],
    [3, [98, 99, 100]],
  ])('after downtime with catchUp %s sends %j', (catchUp, minutes) => {
    const replica = turns(catchUp === undefined ? {} : { catchUp });
    const turn = replica.take(replica.markAt(0), 100.5 * MINUTE, undefined);
    expect(turn).toEqual({ ticks: minutes.map((minute) => minute * MINUTE), mark: replica.markAt(100.5 * MINUTE) });
  });

  it('sends every tick that a running replica is merely late for', () => {
    const replica = turns({ schedule: '* * * * * *', catchUp: 0 });
    expect(replica.take(replica.markAt(5000), 15_000, 0)!.ticks).toHaveLength(10);
  });

  it('sends nothing again when the clock goes back', () => {
    const mark = turns().markAt(5 * MINUTE);
    expect(turns().take(mark, 4 * MINUTE, 0)).toEqual({ ticks: [], mark });
  });

  it('catches up after an edit only if the schedule is the same', () => {
    const mark = turns().markAt(0);
    expect(turns({ payload: { a: 1 } }).take(mark, 10.5 * MINUTE, undefined)!.ticks).toEqual([10 * MINUTE]);
    expect(turns({ schedule: '*/2 * * * *' }).take(mark, 10.5 * MINUTE, undefined)!.ticks).toEqual([]);
  });

  it('counts an interval from when it came into force, also after downtime', () => {
    const replica = turns({ schedule: '@every 7m', catchUp: 2 });
    const edited = replica.take(turns().markAt(0), 3 * MINUTE, undefined)!;
    expect([edited.ticks, replica.nextTick(edited.mark)]).toEqual([[], 10 * MINUTE]);
    const later = replica.take(edited.mark, 30 * MINUTE, undefined)!;
    expect([later.ticks, replica.nextTick(later.mark)]).toEqual([[17 * MINUTE, 24 * MINUTE], 31 * MINUTE]);
  });

  it('is denied to a superseded version until its successor is gone', () => {
    const mark = turns({ eventType: 'NEW' }).markAt(MINUTE - 1000);
    expect(turns().take(mark, MINUTE, 0)).toBeUndefined();
    expect(turns().take(mark, 1.5 * MINUTE, 0)!.ticks).toEqual([MINUTE]);
  });
});
