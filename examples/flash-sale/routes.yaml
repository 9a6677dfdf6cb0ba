routes:
  - routeId: purchases
    matchWhen: { eventType: PURCHASE_REQUESTED, source: shop.sale }
    # An attempt may hold a coupon, so it goes to a person rather than being given up.
    level: L0
    targets: [{ agent: checkout }]

  - routeId: chat
    matchWhen: { eventType: CUSTOMER_MESSAGE, source: shop.chat }
    budget: { maxIterations: 8, maxToolCalls: 30 }
    targets: [{ agent: support }]

  # The page reads confirmations from the API.
  - routeId: confirmations
    matchWhen: { eventType: { $prefix: CONFIRMATION_ }, source: reach }
    targets: []
