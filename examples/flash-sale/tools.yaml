# The customer always comes from the event, which the shop's server wrote. No tool takes one as an argument.
tools:
  - toolId: orders.place
    type: sql
    dsnEnv: SHOP_DATABASE_URL
    agents: [checkout]
    timeoutMs: 5000
    # Nothing else counts the stock or a customer's orders.
    quota:
      name: ${event.payload.couponId}
      stockTemplate: ${event.payload.stock}
      key: ${event.payload.customerId}
      perKey: 1
    # A write that is sent again has the same token, and finds its order.
    idempotency: header
    statement: >-
      INSERT INTO orders (coupon_id, customer_id, token) VALUES (?, ?, ?)
      ON CONFLICT (token) DO UPDATE SET token = excluded.token RETURNING id
    params: ['${event.payload.couponId}', '${event.payload.customerId}', '${call.token}']

  - &support
    toolId: coupons.list
    description: The coupons on sale, with their merchants, prices and how many are left.
    type: sql
    dsnEnv: SHOP_DATABASE_URL
    agents: [support]
    timeoutMs: 5000
    inputSchema: { type: object, additionalProperties: false }
    statement: SELECT * FROM offers
    params: []

  - <<: *support
    toolId: merchants.get
    description: A merchant's address and opening hours.
    inputSchema:
      type: object
      required: [merchantId]
      additionalProperties: false
      properties: { merchantId: { type: integer, minimum: 1, maximum: 2147483647 } }
    statement: SELECT name, address, hours FROM merchants WHERE id = ?
    params: ['${payload.merchantId}']

  - <<: *support
    toolId: orders.list
    description: This customer's orders.
    statement: SELECT id, title, price, status FROM receipts WHERE customer_id = ? ORDER BY id
    params: ['${event.payload.customerId}']

  - &order
    <<: *support
    toolId: orders.get
    description: One of this customer's orders.
    inputSchema:
      type: object
      required: [orderId]
      additionalProperties: false
      properties: { orderId: { type: integer, minimum: 1, maximum: 2147483647 } }
    statement: SELECT id, title, price, status, merchant_id FROM receipts WHERE id = ? AND customer_id = ?
    params: ['${payload.orderId}', '${event.payload.customerId}']

  - <<: *order
    toolId: orders.cancel
    description: Proposes to cancel a reserved order. Nothing changes until the customer confirms the card.
    confirm: true
    proposeOnlyIf: { toolId: orders.get, result: { rows: { '0': { status: reserved } } } }
    idempotency: repeatable
    # The coupon goes back on sale, and its customer may buy one again.
    givesBack: &coupon
      toolId: orders.place
      once: ${result.rows.0.id}
      name: ${result.rows.0.coupon_id}
      key: ${result.rows.0.customer_id}
    statement: >-
      UPDATE orders SET status = 'cancelled'
      WHERE id = ? AND customer_id = ? AND status IN ('reserved', 'cancelled')
      RETURNING id, coupon_id, customer_id

  - <<: *order
    toolId: orders.refund
    description: Proposes to refund a paid order. Nothing changes until the customer confirms the card.
    confirm: true
    proposeOnlyIf: { toolId: orders.get, result: { rows: { '0': { status: paid } } } }
    idempotency: repeatable
    givesBack: *coupon
    statement: >-
      UPDATE orders SET status = 'refunded'
      WHERE id = ? AND customer_id = ? AND status IN ('paid', 'refunded')
      RETURNING id, coupon_id, customer_id

  - toolId: model
    type: model
    provider: openai
    endpoint: ${env.MODEL_URL}
    model: ${env.MODEL_NAME}
    apiKeyEnv: MODEL_KEY
    apiKeyOptional: true
    agents: [support]
    timeoutMs: 60000
    maxOutputTokens: 1000
    fallbackReply: Our assistant is away just now. Please try again in a few minutes.
