import { correlationSubject, eventSubject, toFeed } from '#flows';
import { readCursor, START, writeCursor } from './cursor.js';
import { FeedLog, KEEP_MS } from './feed-log.js';

const chunk = (eventId: string, value: string) => toFeed({ eventId, correlationId: 'c', agent: 'a' }, value).message;
const at = (offset: number, index = 0) => ({ offset, index });
const bodies = (log: FeedLog, subject: string, position = at(0, -1)) =>
  log.after(subject, position).map(({ body }) => body);

it('finds entries by event and by correlation, after a position', () => {
  const log = new FeedLog();
  log.add(chunk('x', '1'), at(0), 0);
  log.add(chunk('y', '2'), at(0, 1), 0);
  log.add(chunk('x', '3'), at(10), 0);
  expect(bodies(log, eventSubject('x'), START)).toEqual(['1', '3']);
  expect(bodies(log, correlationSubject('c'), at(0))).toEqual(['2', '3']);
});

it('keeps only the first copy of a result', () => {
  const log = new FeedLog();
  const result = `${JSON.stringify({ eventId: 'x', ending: 'x.0.dead' })}\t{}`;
  expect([log.add(result, at(1), 0)?.offset, log.add(result, at(2), 0)]).toEqual([1, undefined]);
});

it('forgets by size and by age, and knows who has missed something', () => {
  const log = new FeedLog(25_000);
  for (const offset of [1, 2, 3]) log.add(chunk('x', String(offset).repeat(10_000)), at(offset), 0);
  expect(bodies(log, eventSubject('x')).map(([digit]) => digit)).toEqual(['2', '3']);
  expect([log.forgottenAfter(eventSubject('x'), START), log.forgottenAfter(eventSubject('x'), at(1))]).toEqual([
    at(1),
    undefined,
  ]);
  log.trim(KEEP_MS + 1);
  expect([bodies(log, correlationSubject('c')), log.forgottenAfter(correlationSubject('c'), at(2))]).toEqual([
    [],
    at(3),
  ]);
});

it('reads back any cursor that it wrote', () => {
  for (const cursor of [START, { offset: Number.MAX_SAFE_INTEGER, index: 250_000, lookedAt: Date.now() }])
    expect(readCursor(writeCursor(cursor))).toEqual(cursor);
});
