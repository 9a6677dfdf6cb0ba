import { createPrivateKey, createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import { canonicalJson } from '#json';
import type { Card } from './types.js';

/** What PKCS #8 puts before the 32 bytes of an Ed25519 key (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

/** Signs cards with a key pair, so that whoever checks one cannot also forge one. */
export class CardSigner {
  /** PEM. */
  readonly publicKey: string;
  private readonly key: KeyObject;

  /** `seed` is 32 secret bytes. */
  constructor(seed: Uint8Array) {
    this.key = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: 'der', type: 'pkcs8' });
    this.publicKey = createPublicKey(this.key).export({ format: 'pem', type: 'spki' }).toString();
  }

  sign(card: Omit<Card, 'signature'>): Card {
    return { ...card, signature: sign(null, Buffer.from(canonicalJson(card)), this.key).toString('base64url') };
  }
}

/** True if the install with this public key issued the card as it stands, and it has not expired. */
export function verifyCard({ signature, ...card }: Card, publicKey: string, nowMs = Date.now()): boolean {
  return (
    typeof signature === 'string' &&
    nowMs < card.expiresAt &&
    verify(null, Buffer.from(canonicalJson(card)), publicKey, Buffer.from(signature, 'base64url'))
  );
}
