// A stand-in for a shop's sign-in: whoever has a customer's signed pass is that customer.
import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';

const secret = randomBytes(32);

export function passFor(customerId) {
  return `${customerId}.${createHmac('sha256', secret).update(customerId).digest('base64url')}`;
}

export function customerOf(pass) {
  const [customerId] = pass.split('.');
  const [given, expected] = [Buffer.from(pass), Buffer.from(passFor(customerId))];
  return given.length === expected.length && timingSafeEqual(given, expected) ? customerId : undefined;
}
