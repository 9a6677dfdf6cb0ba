const LENGTH = /\r\ncontent-length: *(\d+)/i;

/** Cuts a stream of latin1 text into HTTP/1.1 messages. One without a Content-Length has no body. */
export function messageReader(onMessage: (head: string, body: string) => void): (text: string) => void {
  let held = '';
  let needed = 0;
  return (text) => {
    held += text;
    while (held.length > 0 && held.length >= needed) {
      const headEnd = held.indexOf('\r\n\r\n');
      if (headEnd < 0) return;
      const head = held.slice(0, headEnd);
      needed = headEnd + 4 + Number(LENGTH.exec(head)?.[1] ?? 0);
      if (held.length < needed) return;
      const body = held.slice(headEnd + 4, needed);
      held = held.slice(needed);
      needed = 0;
      onMessage(head, body);
    }
  };
}
