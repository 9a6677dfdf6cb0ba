import { Injectable } from '@nestjs/common';
import { outsideGrant } from '#flows';
import type { JsonText } from '#json';
import { Ledger } from '#ledger';
import { Platform, ProxyClient } from '#platform';
import { Problem } from '../http/problem.js';

/** Asks a tool-proxy what the tools are, since only it can list an MCP server's. */
@Injectable()
export class Catalogue {
  private readonly proxy: ProxyClient;

  constructor(
    platform: Platform,
    private readonly ledger: Ledger,
  ) {
    this.proxy = new ProxyClient(platform);
  }

  /** A list of CatalogueEntry. */
  async describe(entryIds?: string[]): Promise<JsonText> {
    const { signer, ids } = this.ledger.keys;
    const grant = signer.seal(outsideGrant(ids.next(), 'gateway'));
    const answered = await this.proxy.send({ op: 'describe', entryIds }, grant).answer;
    if (!answered?.body) throw new Problem(503, 'PROXY_UNAVAILABLE', 'No tool-proxy described the tools.');
    return answered.body;
  }
}
