// What a signed-in customer can do. Each action takes the customer's id from the server, never from the request.
import { Refusal } from './reach-api.mjs';

const MAX_ID = 2 ** 31 - 1;
const MAX_TEXT = 2000;

// The stock is the table's, so the platform's quota and the shop cannot disagree about it.
const REQUEST_PURCHASE = `
  INSERT INTO reach_outbox (event_type, biz_key, order_key, correlation_id, payload)
  SELECT 'PURCHASE_REQUESTED', $3, $2, $2, jsonb_build_object('couponId', id, 'stock', stock, 'customerId', $2::text)
  FROM coupons WHERE id = $1 AND on_sale`;

function check(holds, message) {
  if (!holds) throw new Refusal(400, message);
}

/** A request that is sent twice has one `requestId`, and so makes one event. */
function bizKeyOf(customerId, requestId) {
  check(
    typeof requestId === 'string' && /^[\w-]{1,64}$/.test(requestId),
    'requestId must be 1 to 64 letters or digits.',
  );
  return `${customerId}:${requestId}`;
}

export function shopActions({ db, reach, modelLabel }) {
  return {
    async state(customerId) {
      const own = `correlationId=${encodeURIComponent(customerId)}`;
      const [offers, orders, events, cards] = await Promise.all([
        db.query('SELECT * FROM offers'),
        db.query('SELECT id, title, price, status FROM receipts WHERE customer_id = $1 ORDER BY id', [customerId]),
        reach(`/events?${own}`),
        reach(`/confirmations?${own}&status=any&limit=1000`),
      ]);
      const history = events.items.filter(({ status }) => status !== 'duplicate').reverse();
      return {
        customerId,
        modelLabel,
        offers: offers.rows,
        orders: orders.rows,
        purchase: history.findLast(({ source }) => source === 'shop.sale')?.runs[0]?.output,
        turns: history
          .filter(({ source }) => source === 'shop.chat')
          .map(({ eventId, payload, status, runs }) => ({
            text: payload.text,
            status,
            reply: runs[0]?.output?.text,
            cards: cards.items.filter((card) => card.eventId === eventId).map(cardOf),
          })),
      };
    },

    /** Needs only the shop's database, so attempts are taken while the platform is down. */
    async buy(customerId, { couponId, requestId }) {
      check(Number.isInteger(couponId) && couponId > 0 && couponId <= MAX_ID, "couponId must be a coupon's number.");
      const values = [couponId, customerId, bizKeyOf(customerId, requestId)];
      const { rowCount } = await db.query({ name: 'buy', text: REQUEST_PURCHASE, values });
      if (rowCount === 0) throw new Refusal(404, 'That coupon is not on sale.');
    },

    async say(customerId, { text, requestId }) {
      check(typeof text === 'string' && text.trim() && text.length <= MAX_TEXT, `Write 1 to ${MAX_TEXT} characters.`);
      await reach('/events', {
        eventType: 'CUSTOMER_MESSAGE',
        source: 'shop.chat',
        bizKey: bizKeyOf(customerId, requestId),
        orderKey: customerId,
        correlationId: customerId,
        payload: { customerId, text },
      });
    },

    async decide(customerId, { cardId, decision }) {
      check(typeof cardId === 'string' && /^[\w-]{1,64}$/.test(cardId), "cardId must be a card's id.");
      check(decision === 'approve' || decision === 'reject', 'decision must be approve or reject.');
      const { correlationId } = await reach(`/confirmations/${cardId}`);
      if (correlationId !== customerId) throw new Refusal(404, 'You have no such card.');
      await reach(`/confirmations/${cardId}/${decision}`, { reason: `Decided by ${customerId}` });
    },
  };
}

function cardOf({ id, toolId, args, status, result }) {
  const outcome = result && (result.data?.rowCount ? 'done' : 'failed');
  return { id, toolId, orderId: args.orderId, status: outcome ?? status };
}
