partitions: 2
agents:
  checkout: { concurrency: 500 }
triggers:
  - triggerId: sale
    type: outbox
    dsnEnv: SHOP_DATABASE_URL
    table: reach_outbox
    source: shop.sale
