import { messageReader } from './messages.js';

it('finds the same messages wherever the stream is cut', () => {
  const stream = 'A\r\nContent-Length: 6\r\n\r\na\r\n\r\nbB\r\nhost: x\r\n\r\nC\r\ncontent-length:2\r\n\r\n{}';
  for (let size = 1; size <= stream.length; size++) {
    const found = [];
    const read = messageReader((head, body) => found.push([head[0], body]));
    for (let at = 0; at < stream.length; at += size) read(stream.slice(at, at + size));
    expect(found).toEqual([
      ['A', 'a\r\n\r\nb'],
      ['B', ''],
      ['C', '{}'],
    ]);
  }
});
