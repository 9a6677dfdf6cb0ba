import { StringDecoder } from 'node:string_decoder';

/** Takes a stream of server-sent events in chunks cut anywhere, and reports the data of each event that is complete. */
export function eventReader(onData: (data: string) => void): (chunk: Buffer) => void {
  const decoder = new StringDecoder();
  let partial = '';
  let data: string[] = [];
  return (chunk) => {
    const pieces = decoder.write(chunk).replaceAll('\r', '').split('\n');
    pieces[0] = partial + pieces[0];
    partial = pieces.pop()!;
    for (const line of pieces) {
      if (line.startsWith('data:')) data.push(line.slice('data:'.length));
      if (line !== '') continue;
      const event = data.join('\n').trim();
      data = [];
      if (event) onData(event);
    }
  };
}
