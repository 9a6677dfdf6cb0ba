CREATE TABLE merchants (id integer PRIMARY KEY, name text NOT NULL, address text NOT NULL, hours text NOT NULL);

CREATE TABLE coupons (
  id integer PRIMARY KEY,
  merchant_id integer NOT NULL REFERENCES merchants,
  title text NOT NULL,
  price numeric(8, 2) NOT NULL,
  stock integer NOT NULL,
  on_sale boolean NOT NULL
);

-- On purpose, no constraint here limits the stock or a customer's orders: a fault in the platform would show.
CREATE TABLE orders (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  coupon_id integer NOT NULL REFERENCES coupons,
  customer_id text NOT NULL,
  status text NOT NULL DEFAULT 'reserved' CHECK (status IN ('reserved', 'paid', 'cancelled', 'refunded')),
  token text UNIQUE
);
CREATE INDEX ON orders (customer_id);

CREATE TABLE reach_outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  payload jsonb NOT NULL,
  event_type text NOT NULL,
  biz_key text NOT NULL,
  order_key text NOT NULL,
  correlation_id text NOT NULL
);

CREATE VIEW offers AS
SELECT coupons.id, title, price, merchant_id, name AS merchant,
  stock - (SELECT count(*) FROM orders WHERE coupon_id = coupons.id AND status IN ('reserved', 'paid'))::integer
    AS remaining
FROM coupons JOIN merchants ON merchants.id = merchant_id WHERE on_sale ORDER BY coupons.id;

CREATE VIEW receipts AS
SELECT orders.id, customer_id, status, title, price, merchant_id FROM orders JOIN coupons ON coupons.id = coupon_id;

-- Sample data. Coupon 1 is the flash sale, and coupons 3 and 4 are from sales that have ended.
INSERT INTO merchants VALUES (1, 'Noodle Bar', '1 Sample Street', '11:00 to 22:00'), (2, 'Tea House', '2 Sample Street', '9:00 to 18:00');
INSERT INTO coupons VALUES
  (1, 1, 'Dinner for two', 9.90, 100, true),
  (2, 2, 'A pot of tea', 1.50, 3, true),
  (3, 1, 'Lunch set', 4.50, 50, false),
  (4, 2, 'Tea tasting', 12.00, 50, false);
INSERT INTO orders (coupon_id, customer_id, status) VALUES
  (3, 'customer-a', 'reserved'), (4, 'customer-a', 'paid'), (3, 'customer-b', 'reserved'), (4, 'customer-b', 'paid');
