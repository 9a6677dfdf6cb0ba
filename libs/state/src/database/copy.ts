import pg from 'pg';

interface CopyingConnection extends pg.Connection {
  sendCopyFromChunk(chunk: Buffer): void;
  endCopyFrom(): void;
}

/**
 * COPY FROM STDIN in one write, without waiting for the server to ask for the data. The embedded engine cannot wait
 * for input halfway through a statement, and a server that refuses the statement drops the data that follows.
 */
export class Copy extends pg.Query {
  constructor(
    private readonly statement: string,
    private readonly parts: readonly Buffer[],
    done: (error?: Error) => void,
  ) {
    super(statement, done);
  }

  override submit = (connection: pg.Connection): void => {
    const copying = connection as CopyingConnection;
    connection.stream.cork();
    connection.query(this.statement);
    for (const part of this.parts) copying.sendCopyFromChunk(part);
    copying.endCopyFrom();
    connection.stream.uncork();
  };

  handleCopyInResponse(): void {}
}
